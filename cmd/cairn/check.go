package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/client"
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
			if repair && client.IsURL(args[0]) {
				return errNeedsFolder
			} else if repair {
				if err := cairn.Repair(cmd.Context(), args[0], a.withResources(cairn.Options{}), a.progress()); err != nil {
					return nameServer(args[0], err)
				}
			}
			err := a.use(args[0], toRead, func(db database) error {
				stats, err := db.Check(cmd.Context(), struct{}{}, a.progress())
				if err != nil {
					return err
				}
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
