package kv

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FormatVersion is the storage format that this package writes. It refuses a database of a later one.
const FormatVersion = 1

const (
	// The version stands in a file of its own, so that a folder is known to be ours before Pebble touches it. It is the
	// first file of a new database, and gets its final name when that is complete.
	formatFile    = "CAIRN"
	newFormatFile = formatFile + ".new"
	formatLine    = "cairn format %d\n"

	lockFile = "LOCK"
	// scratchFolder holds tables until they are ingested, and other temporary files. It is emptied on opening.
	scratchFolder = "scratch"
	// checkpointsFolder holds the progress of unfinished training.
	checkpointsFolder = "checkpoints"
)

// inspectFolder makes sure that path is a database of a known format, or, if create is set, a place for a new one.
func inspectFolder(disk vfs.FS, path string, create bool) (isNew bool, err error) {
	info, err := disk.Stat(path)
	var files []string
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return false, err
	case !info.IsDir():
		return false, fmt.Errorf("%w: it is a file, and a database is a folder", ErrNotDatabase)
	default:
		if files, err = disk.List(path); err != nil {
			return false, err
		}
	}
	foreign := func(name string) bool { return name != newFormatFile && name != lockFile && !isMade(name) }
	switch {
	case slices.Contains(files, formatFile):
		return false, checkFormat(disk, path)
	case len(files) > 0 && !slices.Contains(files, newFormatFile), slices.ContainsFunc(files, foreign):
		return false, fmt.Errorf("%w: the folder holds other files", ErrNotDatabase)
	case !create:
		return false, fmt.Errorf("no database here: %w", fs.ErrNotExist)
	}
	return true, nil
}

// isMade tells the folders that making a database puts in its own.
func isMade(name string) bool { return name == scratchFolder || name == storeName(1) }

func checkFormat(disk vfs.FS, path string) (err error) {
	file, err := disk.Open(disk.PathJoin(path, formatFile))
	if err != nil {
		return err
	}
	defer closeInto(&err, file)
	line, err := io.ReadAll(io.LimitReader(file, 64))
	if err != nil {
		return err
	}
	var format int
	if _, err := fmt.Sscanf(string(line), formatLine, &format); err != nil || format < 1 {
		return fmt.Errorf("%w: its %s file says %q", ErrNotDatabase, formatFile, line)
	}
	return checkVersion(format)
}

func checkVersion(format int) error {
	if format > FormatVersion {
		return fmt.Errorf("%w: it has format %d and this version reads up to %d; upgrade Cairn",
			ErrNewerFormat, format, FormatVersion)
	}
	return nil
}

// startFolder marks path as a database in the making.
func startFolder(disk vfs.FS, path string) error {
	if err := makeFolder(disk, path, 0o755); err != nil {
		return err
	}
	file, err := disk.OpenReadWrite(disk.PathJoin(path, newFormatFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, formatLine, FormatVersion)
	return errors.Join(err, file.Sync(), file.Close(), syncFolder(disk, path))
}

func finishFolder(disk vfs.FS, path string) error {
	if err := disk.Rename(disk.PathJoin(path, newFormatFile), disk.PathJoin(path, formatFile)); err != nil {
		return err
	}
	return syncFolder(disk, path)
}

// makeFolder makes a folder, and any above it, so that they outlast a power cut.
func makeFolder(disk vfs.FS, path string, mode fs.FileMode) error {
	path = disk.PathJoin(path) // This drops a final slash.
	parent := disk.PathDir(path)
	_, err := disk.Stat(parent)
	if errors.Is(err, fs.ErrNotExist) && parent != path {
		err = makeFolder(disk, parent, 0o755)
	}
	if err != nil {
		return err
	}
	if err := disk.MkdirAll(path, mode); err != nil {
		return err
	}
	return syncFolder(disk, parent)
}

func syncFolder(disk vfs.FS, path string) error {
	folder, err := disk.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// removeEntries removes from a folder, if it exists, the entries that unwanted picks.
func removeEntries(disk vfs.FS, folder string, unwanted func(name string) bool) error {
	names, err := disk.List(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !unwanted(name) })
	for _, name := range names {
		err = errors.Join(err, disk.RemoveAll(disk.PathJoin(folder, name)))
	}
	if err != nil || len(names) == 0 {
		return err
	}
	return syncFolder(disk, folder)
}

// lockFolder also returns the folder's one true name, by which alone Pebble tells that this process has it open.
func lockFolder(disk vfs.FS, path string) (_ string, lock io.Closer, err error) {
	if disk == vfs.Default {
		if path, err = filepath.Abs(path); err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			return "", nil, classify(err)
		}
	}
	lock, err = disk.Lock(disk.PathJoin(path, lockFile))
	if _, cannotCreate := errors.AsType[*fs.PathError](err); cannotCreate {
		return "", nil, classify(err)
	} else if err != nil {
		return "", nil, fmt.Errorf("%w: one program opens it at a time, so wait for the other to finish, stop it, or open a backup", ErrInUse)
	}
	return path, lock, nil
}

// closeInto is for defer: it closes c, and reports a failure unless *err already holds one.
func closeInto(err *error, c io.Closer) {
	if closeErr := c.Close(); *err == nil {
		*err = closeErr
	}
}
