package kv

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/refusal"
)

// Errors to test for with [errors.Is].
var (
	ErrNoNode      = errors.New("no such node")
	ErrNoEdge      = errors.New("no such edge")
	ErrNoVector    = errors.New("no vector")
	ErrExists      = errors.New("already exists")
	ErrInvalid     = refusal.ErrInvalid
	ErrConflict    = errors.New("replaced by another writer meanwhile")
	ErrClosed      = errors.New("the database or transaction is closed")
	ErrReadOnly    = errors.New("the database is open read-only")
	ErrInUse       = errors.New("the database is in use")
	ErrNotDatabase = errors.New("not a Cairn database")
	ErrNewerFormat = errors.New("written by a newer Cairn")
	ErrCorrupt     = errors.New("the database is damaged")
	// ErrIO is a failure of the disk. If it hit a commit, that commit may or may not be there on reopening.
	ErrIO = errors.New("storage failed")
	// ErrDiskFull is the [ErrIO] of a disk or quota that has no room left.
	ErrDiskFull = fmt.Errorf("%w: the disk is full", ErrIO)
	// ErrNotErased says that nodes were deleted, but that traces of them remain. Erasing no nodes finishes the work.
	ErrNotErased = errors.New("deleted, but not yet erased from the files")
)

// Limits. Input past one of them is refused with [ErrInvalid].
const (
	MaxIDBytes          = 4096     // of a node id, label, edge type or property name
	MaxNames            = 65535    // distinct labels, and as many edge types and property names
	MaxValueBytes       = 16 << 20 // of one property value
	MaxListDepth        = 8        // of lists within lists
	MaxDimensions       = 1 << 16  // of a dense vector
	MaxTransactionBytes = 1 << 30  // of what one Update writes; Load has no such limit
)

func invalid(format string, args ...any) error { return refusal.Errorf(format, args...) }

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// checkName vets an id, label, type or property name. kind says which, for the message.
func checkName(kind, name string) error {
	switch {
	case name == "":
		return invalid("%s is empty", kind)
	case len(name) > MaxIDBytes:
		return invalid("%s %.40q… has %d bytes; the limit is %d", kind, name, len(name), MaxIDBytes)
	case !utf8.ValidString(name):
		return invalid("%s %q is not UTF-8", kind, name)
	}
	return nil
}
