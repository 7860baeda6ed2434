package main

import (
	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check DB",
		Short: "Read the whole database and verify that its records agree",
		Args:  takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.view(args[0], func(s *cairn.Snapshot) error {
				if err := s.Check(cmd.Context(), a.progress()); err != nil {
					return err
				}
				stats := s.Stats()
				a.say("%s is sound: %d nodes and %d edges", args[0], stats.Nodes, stats.Edges)
				return nil
			})
		},
	}
}
