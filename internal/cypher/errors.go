package cypher

import (
	"fmt"

	"github.com/cairn/cairn/internal/refusal"
)

// A Position is a place in a query. Lines and columns count from 1, and columns count characters.
type Position struct{ Line, Column int32 }

// An Error is a fault of a query, as opposed to one of the database.
type Error struct {
	Line    int    `json:"line"` // 0 if the fault has no one place
	Column  int    `json:"column"`
	Message string `json:"message"`
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// Is makes every Error match kv.ErrInvalid.
func (e *Error) Is(target error) bool { return target == refusal.ErrInvalid }

// Errorf returns an [Error] that has no place yet.
func Errorf(format string, args ...any) error { return &Error{Message: fmt.Sprintf(format, args...)} }

// Place gives an [Error] this position, unless it has one. It returns err.
func (at Position) Place(err error) error {
	if fault, ok := err.(*Error); ok && fault.Line == 0 { //nolint:errorlint // A wrapped one has been reported already.
		fault.Line, fault.Column = int(at.Line), int(at.Column)
	}
	return err
}
