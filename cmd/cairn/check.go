package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv"
)

func (a *app) checkCommand() *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "check DB",
		Short: "Read the whole database and verify that its records agree",
		Long: `Read the whole database, and verify its checksums and that its records agree.

--repair first rebuilds all that is derived: indexes, incoming edges, the lookup of ids and labels, and counts.
It needs room for a second copy, and changes nothing if the nodes, edges or vectors themselves are damaged.`,
		Args: takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if repair {
				options := &cairn.Options{Threads: a.threads, MemoryBytes: int64(a.memory) / 2}
				if err := cairn.Repair(cmd.Context(), args[0], options, a.progress()); err != nil {
					return err
				}
			}
			err := a.view(args[0], func(s *cairn.Snapshot) error {
				if err := s.Check(cmd.Context(), a.progress()); err != nil {
					return err
				}
				stats := s.Stats()
				a.say("%s is sound: %d nodes and %d edges", args[0], stats.Nodes, stats.Edges)
				return nil
			})
			if errors.Is(err, kv.ErrCorrupt) && !repair {
				return fmt.Errorf("%w\n'cairn check --repair' rebuilds what is derived; anything else takes a backup", err)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "rebuild all that is derived from other records")
	return cmd
}
