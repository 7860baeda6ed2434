package main

import (
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/service"
)

func (a *app) indexCommand() *cobra.Command {
	var request service.Indexing
	cmd := &cobra.Command{
		Use:   "index DB --property P",
		Short: "Build or drop the index over a node property",
		Long: `Build or drop the index over a node property.

An index over an ordinary property speeds up --where on it, and never changes the answer.
Vectors get their index when they are trained or imported, unless that is declined with --no-index.`,
		Example: "  cairn index shop.db --property price",
		Args:    takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.use(args[0], toChange, func(db database) error {
				_, err := db.Index(cmd.Context(), request, a.progress())
				return err
			})
		},
	}
	cmd.Flags().StringVar(&request.Property, "property", "embedding", "the property to index")
	cmd.Flags().BoolVar(&request.Drop, "drop", false, "remove the index instead")
	return cmd
}
