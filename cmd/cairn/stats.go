package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/kv"
)

func (a *app) statsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stats DB",
		Short: "Count the nodes, edges, labels, types, properties and vectors",
		Args:  takesDatabase(0),
		RunE:  func(_ *cobra.Command, args []string) error { return a.view(args[0], a.printStats) },
	}
}

func (a *app) printStats(s *cairn.Snapshot) error {
	stats := s.Stats()
	indexed := func(property string) (notes []string) {
		if slices.Contains(stats.Indexes, property) {
			return []string{"indexed"}
		}
		return nil
	}
	return a.printRecord(stats, []string{"kind", "name", "count", "notes"}, func(add addRow) (err error) {
		row := func(kind, name string, count int64, notes ...string) {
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
			row("vectors", name, stats.Vectors[name].Nodes, append(describeVectors(stats.Vectors[name].VectorInfo), indexed(name)...)...)
		}
		return err
	})
}

func describeVectors(info kv.VectorInfo) []string {
	notes := []string{fmt.Sprint(info.Dim, " dimensions"), string(info.Metric)}
	if made, err := embedder.ProvenanceOf(info); err == nil && made != nil {
		notes = append(notes, fmt.Sprintf("%s with seed %d", made.Method, made.Seed))
	}
	return notes
}
