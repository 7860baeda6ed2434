package service

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/kv/graphio"
	"github.com/cairn/cairn/query"
)

// An Error is a failure in JSON. For [errors.Is], it keeps its kind across the network.
type Error struct {
	Message string `json:"error"`
	Code    string `json:"code" doc:"The kind of failure, such as invalid or no_node."`
	Line    int    `json:"line,omitempty" doc:"With column, the place of a fault in a query, from 1."`
	Column  int    `json:"column,omitempty"`
}

// The kinds of failure that only a server has.
var (
	ErrNoToken   = errors.New("no valid token")
	ErrForbidden = errors.New("forbidden")
	ErrNotFound  = errors.New("not found")
	ErrMethod    = errors.New("wrong method")
	ErrStalled   = errors.New("the client is too slow")
	ErrTooLarge  = errors.New("the request is too large")
	ErrTooMuch   = errors.New("the result is too large")
	ErrBusy      = errors.New("the server is busy")
)

var kinds = []struct {
	err    error
	code   string
	status int
}{
	{kv.ErrNotErased, "not_erased", http.StatusInternalServerError},
	{context.DeadlineExceeded, "timeout", http.StatusGatewayTimeout},
	{context.Canceled, "canceled", http.StatusConflict},
	{kv.ErrClosed, "closed", http.StatusServiceUnavailable},
	{kv.ErrCorrupt, "corrupt", http.StatusInternalServerError},
	{kv.ErrDiskFull, "disk_full", http.StatusInsufficientStorage},
	{kv.ErrIO, "storage", http.StatusInternalServerError},
	{kv.ErrReadOnly, "read_only", http.StatusForbidden},
	{kv.ErrNoNode, "no_node", http.StatusNotFound},
	{kv.ErrNoEdge, "no_edge", http.StatusNotFound},
	{kv.ErrNoVector, "no_vector", http.StatusNotFound},
	{kv.ErrExists, "exists", http.StatusConflict},
	{kv.ErrConflict, "conflict", http.StatusConflict},
	{kv.ErrInvalid, "invalid", http.StatusBadRequest},
	{ErrNoToken, "no_token", http.StatusUnauthorized},
	{ErrForbidden, "forbidden", http.StatusForbidden},
	{ErrNotFound, "not_found", http.StatusNotFound},
	{ErrMethod, "wrong_method", http.StatusMethodNotAllowed},
	{ErrStalled, "stalled", http.StatusRequestTimeout},
	{ErrTooLarge, "request_too_large", http.StatusRequestEntityTooLarge},
	{ErrTooMuch, "result_too_large", http.StatusUnprocessableEntity},
	{ErrBusy, "busy", http.StatusServiceUnavailable},
}

// Describe returns a failure as JSON has it, and its HTTP status.
func Describe(err error) (*Error, int) {
	for _, kind := range kinds {
		if errors.Is(err, kind.err) {
			described := &Error{Message: err.Error(), Code: kind.code}
			if fault, is := errors.AsType[*query.Error](err); is {
				described.Line, described.Column = fault.Line, fault.Column
			}
			return described, kind.status
		}
	}
	if _, inFile := errors.AsType[*graphio.Error](err); inFile {
		return Describe(Failure(kv.ErrInvalid, err.Error()))
	}
	return &Error{Message: err.Error(), Code: "internal"}, http.StatusInternalServerError
}

// Failure returns an error of the given kind, with a message that stands alone.
func Failure(kind error, message string) error {
	described, _ := Describe(kind)
	return &Error{Message: message, Code: described.Code}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error {
	if e.Line > 0 {
		_, message, _ := strings.Cut(e.Message, ": ")
		return &query.Error{Line: e.Line, Column: e.Column, Message: message}
	}
	for _, kind := range kinds {
		if kind.code == e.Code {
			return kind.err
		}
	}
	return nil
}
