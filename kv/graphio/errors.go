package graphio

import (
	"errors"
	"fmt"
	"io"
)

// An Error is a fault in an input file.
type Error struct {
	Path string
	Line int // from 1, or 0 if the fault is in no one line; in a binary file, the row
	Err  error

	binary bool
}

func (e *Error) Error() string {
	switch {
	case e.Line == 0:
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	case e.binary:
		return fmt.Sprintf("%s, row %d: %v", e.Path, e.Line, e.Err)
	}
	return fmt.Sprintf("%s, line %d: %v", e.Path, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// atLine places an error, unless it is nil or has a place.
func atLine(line int, err error) error {
	if err == nil {
		return nil
	}
	if placed, is := errors.AsType[*Error](err); is {
		return placed
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return &Error{Line: line, Err: err}
}

// inRows marks an error's place as a row and not a line.
func inRows(err error) error {
	if placed, is := errors.AsType[*Error](err); is && placed.Path == "" {
		placed.binary = true
	}
	return err
}

func inFile(path string, err error) error {
	err = atLine(0, err)
	if placed, is := errors.AsType[*Error](err); is && placed.Path == "" {
		placed.Path = path
	}
	return err
}

// firstError takes steps until one fails.
func firstError(steps ...func() error) (err error) {
	for i := 0; i < len(steps) && err == nil; i++ {
		err = steps[i]()
	}
	return err
}

var (
	errCutShort = errors.New("the file is cut short")
	errEmpty    = errors.New("the file is empty")
	errLongRow  = fmt.Errorf("the row is longer than the limit of %d MiB", MaxRowBytes>>20)
	errNesting  = fmt.Errorf("the nesting is deeper than the limit of %d", MaxNesting)
	errEnough   = errors.New("enough was read") // ends a pass early, and never reaches the caller
)
