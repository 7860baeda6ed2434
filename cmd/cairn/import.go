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
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/kv/graphio"
)

type importJob struct {
	fileList
	load cairn.LoadOptions
	read graphio.ImportOptions
}

type importReport struct {
	cairn.LoadReport
	graphio.ImportReport
}

func (a *app) importCommand() *cobra.Command {
	var job importJob
	cmd := &cobra.Command{
		Use:   "import DB",
		Short: "Read nodes, edges and vectors from files",
		Long: `Read nodes, edges and vectors from files, gzipped or not; - is standard input. The import happens whole or not at
all, and importing a file again changes nothing.

The flags from --label on describe the file before them. Put before the first file, they describe all files.`,
		Example: `  cairn import social.db --edges follows.csv
  cairn import words.db --vectors glove.txt.gz
  cairn import shop.db \
    --nodes users.csv --id-space User \
    --nodes products.csv --id-space Product \
    --edges orders.csv --type BOUGHT --from user_id --from-space User --to product_id --to-space Product`,
		Args: takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := job.check(); err != nil {
				return err
			}
			if job.load.Append && job.load.Sync {
				return errors.New("--append and --sync exclude each other")
			}
			for i, file := range job.files {
				if file.Path == "-" {
					job.files[i].Path, job.files[i].Reader = "standard input", cmd.InOrStdin()
				}
			}
			report, err := a.runImport(cmd.Context(), args[0], job)
			if err != nil {
				return err
			}
			if job.load.DryRun {
				defer a.say("dry run: nothing was changed")
			}
			return a.printImport(report)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&job.load.Append, "append", false, "add every edge as a new one, even if it is stored already")
	flags.BoolVar(&job.load.Sync, "sync", false, "also remove, within the imported labels and types, what the files no longer have")
	flags.BoolVar(&job.read.Strict, "strict", false, "refuse ids that are neither in a node file nor in the database")
	flags.BoolVar(&job.load.DryRun, "dry-run", false, "say how the files read and what would change, and change nothing")
	flags.BoolVar(&job.load.NoIndex, "no-index", false, "store vectors for exact search only")
	job.addFlags(flags)
	return cmd
}

func (a *app) runImport(ctx context.Context, path string, job importJob) (report importReport, err error) {
	job.load.Progress, job.read.Progress = a.progress(), a.progress()
	job.load.NoIndex = job.load.NoIndex || job.load.DryRun
	undoCreation, isNew := creationUndoer(path), false
	err = a.withDB(path, cairn.Options{}, func(db *cairn.DB) (err error) {
		err = db.View(func(s *cairn.Snapshot) error {
			isNew = s.Version() == 0 // Another process may have come first.
			return nil
		})
		if err != nil {
			return err
		}
		report.LoadReport, err = db.Load(ctx, job.load, func(loader *cairn.Loader) (err error) {
			report.ImportReport, err = graphio.Import(ctx, loader, job.files, job.read)
			return err
		})
		return err
	})
	if isNew && (err != nil || job.load.DryRun) {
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

func (a *app) printImport(report importReport) error {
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
