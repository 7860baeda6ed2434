package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/kv"
)

func (a *app) statsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stats DB",
		Short: "Count what a database holds, and say which methods suit it",
		Args:  takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.use(args[0], toRead, func(db database) error {
				overview, err := db.Overview(cmd.Context())
				if err != nil {
					return err
				}
				return a.printStats(overview)
			})
		},
	}
}

func (a *app) printStats(stats cairn.Overview) error {
	indexed := func(property string) (notes []string) {
		if slices.Contains(stats.Indexes, property) {
			return []string{"indexed"}
		}
		return nil
	}
	return a.printRecord(stats, []string{"kind", "name", "count", "notes"}, func(add addRow) (err error) {
		row := func(kind, name string, count any, notes ...string) {
			err = errors.Join(err, add(kind, name, count, strings.Join(notes, ", ")))
		}
		row("nodes", "", stats.Nodes)
		row("edges", "", stats.Edges)
		if stats.Hyperedges > 0 {
			row("hyperedges", "", stats.Hyperedges)
		}
		for _, name := range slices.Sorted(maps.Keys(stats.Labels)) {
			row("label", name, stats.Labels[name])
		}
		for _, name := range slices.Sorted(maps.Keys(stats.Types)) {
			row("edge type", name, stats.Types[name])
		}
		for _, name := range slices.Sorted(maps.Keys(stats.Properties)) {
			row("property", name, stats.Properties[name], indexed(name)...)
		}
		for _, name := range slices.Sorted(maps.Keys(stats.Vectors)) {
			vectors := stats.Vectors[name]
			row("vectors", name, vectors.Nodes, append(describeVectors(vectors.VectorInfo), indexed(name)...)...)
			if missing := stats.WithoutVector[name]; missing > 0 {
				row("without vector", name, missing, "embed --update places those that it can")
			}
			if vectors.EdgesChanged > 0 {
				row("edges changed", name, vectors.EdgesChanged, fmt.Sprint("since training; nodes with a stale vector: ", vectors.Stale))
			}
		}
		for _, c := range stats.Checkpoints {
			row("checkpoint", c.Property, nil, c.Method, fmt.Sprintf("%.0f%% done", 100*c.Done), humanize.IBytes(uint64(c.Bytes)), "the same embed resumes it")
		}
		for _, trait := range stats.Traits {
			row("graph", trait.Name, nil, trait.Detail+"; try --method "+strings.Join(trait.Methods, " or "))
		}
		return err
	})
}

func describeVectors(info kv.VectorInfo) []string {
	notes := []string{fmt.Sprint(info.Dim, " dimensions"), string(info.Metric)}
	if made, err := embedder.ProvenanceOf(info); err == nil && made != nil {
		notes = append(notes, fmt.Sprintf("%s with seed %d", made.Method, made.Seed))
	} else if info.SideOf != "" {
		notes = append(notes, "part of "+info.SideOf)
	}
	return notes
}
