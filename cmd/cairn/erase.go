package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
)

func (a *app) eraseCommand() *cobra.Command {
	var request service.Erasure
	cmd := &cobra.Command{
		Use:   "erase DB ID...",
		Short: "Remove nodes for good, down to the files",
		Long: `Remove nodes for good, with their properties, edges and vectors, down to the files.

This rebuilds indexes and rewrites the database, so name many nodes at once. It needs room for a second copy.
It cannot reach backups and exports, or what the vectors of other nodes learned from these.`,
		Example: "  cairn erase shop.db ana ben\n  cairn erase shop.db --deleted",
		Args:    takesDatabase(math.MaxInt32),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.IDs = args[1:]
			return a.reportErased(len(request.IDs), a.use(args[0], toChange, func(db database) error {
				_, err := db.Erase(cmd.Context(), request, a.progress())
				return err
			}))
		},
	}
	cmd.Flags().BoolVar(&request.Deleted, "deleted", false, "erase what was deleted earlier, without naming a node")
	return cmd
}

func (a *app) reportErased(count int, err error) error {
	switch {
	case errors.Is(err, kv.ErrNotErased): // Unwrapped, since an interruption here has not left the database as it was.
		return fmt.Errorf("%s; finish with --deleted", err.Error())
	case errors.Is(err, cairn.ErrNoNode):
		return fmt.Errorf("%w; nothing was erased. For a node that was deleted earlier, use --deleted", err)
	case err == nil && count == 0:
		a.say("erased what was deleted earlier")
	case err == nil:
		a.say("erased the named nodes, and what was deleted earlier")
	}
	return err
}
