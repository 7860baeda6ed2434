package kv

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FormatVersion is the storage format that this package writes. It refuses a database of a later one.
const FormatVersion = 1

const (
	// The version stands in a file of its own, so that a folder is known to be ours before Pebble touches it.
	formatFile    = "CAIRN"
	newFormatFile = formatFile + ".new"
	formatLine    = "cairn format %d\n"

	// scratchFolder holds tables until they are ingested. It is emptied on opening.
	scratchFolder = "scratch"
)

// prepareFolder makes sure that path is a database of a known format, and starts one in a missing or empty folder if
// create is set.
func prepareFolder(disk vfs.FS, path string, create bool) error {
	info, err := disk.Stat(path)
	var files []string
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%w: it is a file, and a database is a folder", ErrNotDatabase)
	default:
		if files, err = disk.List(path); err != nil {
			return err
		}
	}
	switch {
	case slices.Contains(files, formatFile):
		return checkFormat(disk, path)
	case slices.ContainsFunc(files, func(name string) bool { return name != newFormatFile }):
		return fmt.Errorf("%w: the folder holds other files", ErrNotDatabase)
	case !create:
		return fmt.Errorf("no database here: %w", fs.ErrNotExist)
	}
	return writeFormat(disk, path)
}

func checkFormat(disk vfs.FS, path string) (err error) {
	file, err := disk.Open(disk.PathJoin(path, formatFile))
	if err != nil {
		return err
	}
	defer closeInto(&err, file)
	var format int
	if _, err := fmt.Fscanf(file, formatLine, &format); err != nil {
		return fmt.Errorf("%w: its %s file is unreadable: %w", ErrNotDatabase, formatFile, err)
	}
	if format > FormatVersion {
		return fmt.Errorf("%w: it has format %d and this version reads up to %d; upgrade Cairn",
			ErrNewerFormat, format, FormatVersion)
	}
	return nil
}

func writeFormat(disk vfs.FS, path string) error {
	if err := disk.MkdirAll(path, 0o755); err != nil {
		return err
	}
	name := disk.PathJoin(path, newFormatFile)
	file, err := disk.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, formatLine, FormatVersion)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := disk.Rename(name, disk.PathJoin(path, formatFile)); err != nil {
		return err
	}
	folder, err := disk.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// closeInto is for defer: it closes c, and reports a failure unless *err already holds one.
func closeInto(err *error, c io.Closer) {
	if closeErr := c.Close(); *err == nil {
		*err = closeErr
	}
}
