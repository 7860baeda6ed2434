package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
)

func (a *app) indexCommand() *cobra.Command {
	var property string
	var drop bool
	cmd := &cobra.Command{
		Use:   "index DB --property P",
		Short: "Build or drop the index over a node property",
		Long: `Build or drop the index over a node property.

An index over an ordinary property speeds up --where on it, and never changes the answer.
Vectors get their index when they are trained or imported, unless that is declined with --no-index.`,
		Example: "  cairn index shop.db --property price",
		Args:    takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withDB(args[0], cairn.Options{MustExist: true}, func(db *cairn.DB) error {
				if drop {
					return db.Update(func(tx *cairn.Tx) error {
						if _, indexed := tx.Index(property); !indexed {
							return fmt.Errorf("%q has no index", property)
						}
						return tx.DropIndex(property)
					})
				}
				err := db.View(func(s *cairn.Snapshot) error {
					if s.Stats().Properties[property] == 0 && !s.HasVectors(property) {
						return fmt.Errorf("no node has the property %q; 'cairn stats' lists them", property)
					}
					return nil
				})
				if err != nil {
					return err
				}
				return db.Index(cmd.Context(), property, a.progress())
			})
		},
	}
	cmd.Flags().StringVar(&property, "property", "embedding", "the property to index")
	cmd.Flags().BoolVar(&drop, "drop", false, "remove the index instead")
	return cmd
}
