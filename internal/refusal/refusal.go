// Package refusal makes the errors with which every package turns down bad input.
package refusal

import (
	"errors"
	"fmt"
)

// ErrInvalid matches every error of [Errorf]. Users know it as kv.ErrInvalid.
var ErrInvalid = errors.New("invalid input")

// Errorf returns an error that matches [ErrInvalid], with a message that stands alone.
func Errorf(format string, args ...any) error { return invalidError(fmt.Sprintf(format, args...)) }

type invalidError string

func (e invalidError) Error() string        { return string(e) }
func (e invalidError) Is(target error) bool { return target == ErrInvalid }
