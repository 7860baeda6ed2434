package server

import (
	"cmp"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/service"
)

// Limits bound what one request may cost. A zero field means the value in [DefaultLimits].
type Limits struct {
	// BodyBytes bounds a JSON request, and UploadBytes the files of one import.
	BodyBytes, UploadBytes int64
	// ResultBytes bounds the answer to a search, query or read.
	ResultBytes int64
	// QueryBytes bounds the memory in which a query sorts, groups and builds values.
	QueryBytes int64
	// K bounds the hits of one search.
	K int
	// Rows bounds the rows of a query, the hits of a batch, and the nodes or edges of a page.
	Rows int
	// Timeout bounds a search, query or read. Writes, jobs and backups take the time that they need.
	Timeout time.Duration
	// Stall is how long a client may take over each 64 KiB of a request or an answer.
	Stall time.Duration
	// Requests is how many are served at a time.
	Requests int
}

// DefaultLimits returns the limits that apply unless others are given.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

// The limits that cannot be changed.
const (
	MaxNesting    = 32   // of lists and objects in a request
	MaxJobs       = 16   // that are running or queued
	MaxFiles      = 1000 // of one import
	MinTokenBytes = 16
)

func (l Limits) withDefaults() Limits {
	return Limits{
		BodyBytes:   cmp.Or(l.BodyBytes, 32<<20),
		UploadBytes: cmp.Or(l.UploadBytes, 16<<30),
		ResultBytes: cmp.Or(l.ResultBytes, 128<<20),
		QueryBytes:  cmp.Or(l.QueryBytes, 256<<20),
		K:           cmp.Or(l.K, 10_000),
		Rows:        cmp.Or(l.Rows, 1_000_000),
		Timeout:     cmp.Or(l.Timeout, 30*time.Second),
		Stall:       cmp.Or(l.Stall, time.Minute),
		Requests:    cmp.Or(l.Requests, 1024),
	}
}

func (l Limits) check() error {
	if min(l.BodyBytes, l.UploadBytes, l.ResultBytes, l.QueryBytes) < 0 || min(l.K, l.Rows, l.Requests) < 0 || min(l.Timeout, l.Stall) < 0 {
		return refusal.Errorf("a limit must not be negative")
	}
	return nil
}

func (l Limits) tooManyBytes() error {
	return failure(service.ErrTooMuch, "the result is larger than the server's limit of %s; ask for less at a time", humanize.IBytes(uint64(l.ResultBytes)))
}

func (l Limits) checkRows(rows int) error {
	if rows > l.Rows {
		return failure(service.ErrTooMuch, "the result has more rows than the server's limit of %d; ask for fewer at a time", l.Rows)
	}
	return nil
}
