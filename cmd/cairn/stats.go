package main

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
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
	return a.printRecord(stats, []string{"kind", "name", "count"}, func(add addRow) error {
		err := errors.Join(add("nodes", "", stats.Nodes), add("edges", "", stats.Edges))
		for _, name := range slices.Sorted(maps.Keys(stats.Labels)) {
			err = errors.Join(err, add("label", name, stats.Labels[name]))
		}
		return err
	})
}
