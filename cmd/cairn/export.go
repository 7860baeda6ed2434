package main

import (
	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv/graphio"
)

func (a *app) exportCommand() *cobra.Command {
	var property, out string
	cmd := &cobra.Command{
		Use:   "export DB --out F",
		Short: "Write vectors or a property to a file",
		Args:  takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.view(args[0], func(s *cairn.Snapshot) error {
				return graphio.ExportProperty(cmd.Context(), s.Snapshot, property, out)
			})
		},
	}
	cmd.Flags().StringVar(&property, "property", graphio.DefaultVectors, "the node property to write")
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write")
	return cmd
}
