package query

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// DefaultMemoryBytes is the default of [Result.MemoryBytes].
const DefaultMemoryBytes = 1 << 30

// An Error is a fault of a query, found when it is parsed or while it runs. It has a Message, and a Line and a Column
// that count from 1, or are 0 if the fault has no one place. It matches [kv.ErrInvalid].
type Error = cypher.Error

// A Viewer calls read with a snapshot, as [kv.DB.View] does.
type Viewer func(read func(*kv.Snapshot) error) error

// A Result is a parsed query. It holds no resources, and need not be closed.
type Result struct {
	Columns []string
	// MemoryBytes bounds what the query keeps to sort, group, join and drop repeats, and the lists and texts that it
	// builds. A query that needs more fails. Zero means [DefaultMemoryBytes].
	MemoryBytes int64

	ctx      context.Context
	searcher *Searcher
	view     Viewer
	query    *cypher.Query
}

// Query parses a read-only Cypher query. ctx stops it when it runs.
func (s *Searcher) Query(ctx context.Context, view Viewer, text string, params Params) (*Result, error) {
	q, err := cypher.Parse(text, params)
	if err != nil {
		return nil, err
	}
	r := &Result{ctx: ctx, searcher: s, view: view, query: q}
	for _, column := range r.returned() {
		r.Columns = append(r.Columns, column.Name)
	}
	if q.Explain {
		r.Columns = []string{"plan"}
	}
	return r, nil
}

func (r *Result) returned() []cypher.Variable {
	return r.query.Clauses[len(r.query.Clauses)-1].(*cypher.Projection).Columns
}

// Rows runs the query in one snapshot, and yields each row as soon as it is known. It stops after the first error.
//
// A row has a value for each column, and is the caller's to keep. A value is nil, one of the types of [kv.Props], a
// map[string]any, a [Node], an [Edge] or a [Path].
func (r *Result) Rows() iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		wanted := true
		err := r.view(func(s *kv.Snapshot) error {
			return r.run(s, func(row []any) error {
				if wanted = yield(row, nil); !wanted {
					return errEnough
				}
				return r.ctx.Err()
			})
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

// errEnough stops the steps that make rows, when no more are wanted.
var errEnough = errors.New("enough rows")

func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (r *Result) run(s *kv.Snapshot, visit func(row []any) error) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	reader := &reader{snapshot: s, indexes: r.searcher.Indexes}
	reader.begin(r.ctx, cmp.Or(r.MemoryBytes, DefaultMemoryBytes))
	p := planQuery(reader, r.searcher, r.query)
	if r.query.Explain {
		for _, line := range p.explain() {
			if err := visit([]any{line}); err != nil {
				return err
			}
		}
		return nil
	}
	columns := r.returned()
	return p.rows(func() (err error) {
		defer reader.env.Release(reader.env.Mark())
		row := make([]any, len(columns))
		for i, column := range columns {
			if row[i], err = reader.export(reader.env.Get(column)); err != nil {
				return err
			}
		}
		return visit(row)
	})
}
