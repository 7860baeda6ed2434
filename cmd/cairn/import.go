package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/client"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
)

func (a *app) importCommand() *cobra.Command {
	var list fileList
	var request service.Import
	cmd := &cobra.Command{
		Use:   "import DB",
		Short: "Read nodes, edges and vectors from files",
		Long: `Read nodes, edges and vectors from files, gzipped or not; - is standard input. The import happens whole or not at
all, and importing a file again changes nothing.

The flags from --label on describe the file before them. Put before the first file, they describe all files.

If two tables have the same ids, as users and products that both count from 1, give each an id space as below.`,
		Example: `  cairn import social.db --edges follows.csv
  cairn import words.db --vectors glove.txt.gz
  cairn import shop.db \
    --nodes users.csv --id-space User \
    --nodes products.csv --id-space Product \
    --edges orders.csv --type BOUGHT --from user_id --from-space User --to product_id --to-space Product`,
		Args: takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := list.check(); err != nil {
				return err
			}
			request.Files = list.files
			for i, file := range request.Files {
				if file.Path == "-" {
					request.Files[i].Path, request.Files[i].Reader = "standard input", cmd.InOrStdin()
				}
			}
			report, err := a.runImport(cmd.Context(), args[0], request)
			if err != nil {
				return err
			}
			if request.DryRun {
				defer a.say("dry run: nothing was changed")
			}
			return a.printImport(report)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&request.Append, "append", false, "add every edge as a new one, even if it is stored already")
	flags.BoolVar(&request.Sync, "sync", false, "also remove, within the imported labels and types, what the files no longer have")
	flags.BoolVar(&request.Strict, "strict", false, "refuse ids that are neither in a node file nor in the database")
	flags.BoolVar(&request.DryRun, "dry-run", false, "say how the files read and what would change, and change nothing")
	flags.BoolVar(&request.NoIndex, "no-index", false, "store vectors for exact search only")
	list.addFlags(flags)
	return cmd
}

func (a *app) runImport(ctx context.Context, name string, request service.Import) (report service.Imported, err error) {
	undoCreation, isNew := creationUndoer(name), false
	err = a.use(name, cairn.Options{}, func(db database) error {
		before, err := db.Stats(ctx)
		if err != nil {
			return err
		}
		isNew = before.Version == 0 && !client.IsURL(name) // Another process may have come first.
		report, err = db.Import(ctx, request, a.progress())
		return err
	})
	if isNew && (err != nil || request.DryRun) {
		err = errors.Join(err, undoCreation())
	}
	return report, err
}

// creationUndoer returns a function that removes a database made at path after this call, and nothing else.
func creationUndoer(path string) func() error {
	entries, err := os.ReadDir(path)
	wasMissing, wasEmpty := errors.Is(err, fs.ErrNotExist), err == nil && len(entries) == 0
	return func() (err error) {
		if wasMissing {
			return os.RemoveAll(path)
		}
		if wasEmpty {
			entries, err = os.ReadDir(path)
			for _, entry := range entries {
				err = errors.Join(err, os.RemoveAll(filepath.Join(path, entry.Name())))
			}
		}
		return err
	}
}

func (a *app) printImport(report service.Imported) error {
	for _, file := range report.Files {
		a.say("%s: %s, %s, rows: %d", printable(file.Path), file.Kind, file.Format, file.Rows)
		var columns []string
		for _, column := range file.Columns {
			columns = append(columns, printable(column.Name)+" → "+printable(column.As))
		}
		if len(columns) > 0 {
			a.say("  %s", strings.Join(columns, ", "))
		}
		for _, note := range file.Notes {
			a.say("  %s", printable(note))
		}
	}
	if report.Unlisted > 0 {
		a.say("new nodes that no node file lists: %d; --strict refuses them", report.Unlisted)
	}
	return a.printRecord(report, []string{"kind", "added", "updated", "unchanged", "removed"}, func(add addRow) error {
		addCounts := func(kind string, c kv.Counts) error { return add(kind, c.Added, c.Updated, c.Unchanged, c.Removed) }
		err := errors.Join(addCounts("nodes", report.Nodes), addCounts("edges", report.Edges))
		if report.Hyperedges != (kv.Counts{}) {
			err = errors.Join(err, addCounts("hyperedges", report.Hyperedges))
		}
		return err
	})
}
