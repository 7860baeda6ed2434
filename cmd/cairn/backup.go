package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/client"
	"github.com/cairn/cairn/internal/outfile"
)

// backupExtension marks a backup that is one file, and not a folder.
const backupExtension = ".backup"

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup DB COPY",
		Short: "Write a consistent copy of the database",
		Long: `Write a consistent copy of the database.

COPY is a new or empty folder, which every command then opens like the original.
A name that ends in .backup, or - for standard output, gives one compressed file instead, for 'cairn restore'.`,
		Example: "  cairn backup shop.db monday.db\n  cairn backup shop.db monday.backup",
		Args:    takesTwo("the database and where its copy goes"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.use(args[0], toRead, func(db database) error { return a.backUp(cmd.Context(), db, args[1]) })
		},
	}
}

func (a *app) backUp(ctx context.Context, db database, target string) (err error) {
	write := func(w io.Writer) error { return db.WriteBackup(ctx, w, a.progress()) }
	switch {
	case client.IsURL(target):
		return errors.New("a backup goes to a folder or a file on this machine, not to a URL")
	case target == "-":
		return write(a.stdout)
	case !strings.HasSuffix(target, backupExtension):
		err = db.Backup(ctx, target, a.progress())
	default:
		if _, err := os.Lstat(target); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s already exists; name a new file", target)
		}
		if err = outfile.Write(target, write); err == nil {
			err = syncFile(target)
		}
	}
	if err == nil {
		a.say("backed up to %s", target)
	}
	return err
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "restore FILE DB",
		Short:   "Make a new database from a .backup file, or from standard input with -",
		Example: "  cairn restore monday.backup shop.db",
		Args:    takesTwo("the backup file and the new database"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if client.IsURL(args[0]) || client.IsURL(args[1]) {
				return errors.New("restoring does not work by URL: restore a file to a new folder, and start 'cairn serve' on that")
			}
			from := cmd.InOrStdin()
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
				return fmt.Errorf("%s is a folder, which needs no restoring: use it as it is, or copy it with 'cairn backup'", args[0])
			} else if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close() //nolint:errcheck // It is only read.
				from = file
			}
			if err := cairn.Restore(cmd.Context(), args[1], from); err != nil {
				return err
			}
			a.say("restored to %s", args[1])
			return nil
		},
	}
}

func takesTwo(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 2 {
			return fmt.Errorf("name %s: %s", what, cmd.UseLine())
		}
		return nil
	}
}
