package cypher

import (
	"context"

	"github.com/dustin/go-humanize"

	"github.com/cairn/cairn/kv"
)

// A Graph answers for the nodes and edges of expressions. An element is a [Node] or an [Edge].
type Graph interface {
	// Property returns nil if the element lacks it.
	Property(element any, key string) (any, error)
	Properties(element any) (map[string]any, error)
	Labels(Node) ([]string, error)
	HasLabel(node Node, label string) bool
	Type(Edge) string
	// Count returns how many matches a subquery has in the current row. If that only asks whether it has any, 1 will do.
	Count(*Subquery) (int64, error)
}

// An Env is the row that expressions read, and the memory that they may use. It belongs to one goroutine.
//
// Memory is counted as if no two values shared any, which also bounds the time that it takes to compare or print one.
type Env struct {
	ctx      context.Context
	graph    Graph
	row      []any
	operands []any // a stack
	members  memberSet
	key      []byte // a buffer

	limit   int64
	held    int64 // by what outlasts a row
	scratch int64 // by the values of the current row
}

// NewEnv returns an empty row.
func NewEnv(ctx context.Context, graph Graph, memoryBytes int64) *Env {
	return &Env{ctx: ctx, graph: graph, limit: memoryBytes}
}

// Get returns the value of a variable.
func (e *Env) Get(v Variable) any {
	if v.Slot >= len(e.row) {
		return nil
	}
	return e.row[v.Slot]
}

// Set gives a variable a value.
func (e *Env) Set(v Variable, value any) {
	if v.Slot >= len(e.row) {
		e.row = append(e.row, make([]any, v.Slot+8-len(e.row))...)
	}
	e.row[v.Slot] = value
}

// Mark returns what to pass to [Env.Release] when the values that are computed from now on are no longer needed.
func (e *Env) Mark() int64 { return e.scratch }

// Release frees the memory of the values that were computed since a mark.
func (e *Env) Release(mark int64) { e.scratch = mark }

// Hold takes memory for something that outlasts the row. Negative bytes give it back.
func (e *Env) Hold(bytes int64) error {
	e.held += bytes
	return e.check()
}

// Spend takes memory until the next [Env.Release].
func (e *Env) Spend(bytes int64) error {
	e.scratch += bytes
	return e.check()
}

func (e *Env) check() error {
	if e.held+e.scratch > e.limit {
		return Errorf("the query needs more than its %s of memory", humanize.IBytes(uint64(max(0, e.limit))))
	}
	return nil
}

// Size returns about how many bytes a value takes. It stops counting once that is more than is left.
func (e *Env) Size(value any) (int64, error) {
	bytes := size(value, e.limit-e.held-e.scratch, MaxDepth)
	if bytes < 0 {
		return 0, Errorf("lists and maps nest more than %d deep", MaxDepth)
	}
	return bytes, nil
}

// HoldValue holds the memory of a value.
func (e *Env) HoldValue(value any) error {
	bytes, err := e.Size(value)
	if err != nil {
		return err
	}
	return e.Hold(bytes)
}

func (e *Env) spendOn(value any) error {
	switch value.(type) {
	case nil, bool, int64, float64, Node:
		return nil
	}
	bytes, err := e.Size(value)
	if err != nil {
		return err
	}
	return e.Spend(bytes)
}

const (
	valueBytes = 24 // an interface, and a number behind it
	edgeBytes  = 40
)

// size is negative for a value that is deeper than depth.
func size(value any, most int64, depth int) int64 {
	bytes := int64(2 * valueBytes)
	add := func(overhead int, part any) bool {
		if more := size(part, most-bytes, depth-1); more >= 0 {
			bytes += int64(overhead) + more
		} else {
			bytes = -1
		}
		return bytes >= 0 && bytes <= most
	}
	if depth < 0 {
		return -1
	}
	switch value := value.(type) {
	case nil, bool, int64, float64, Node:
		return valueBytes
	case string:
		bytes += int64(len(value))
	case []float32:
		bytes += 4 * int64(len(value))
	case kv.Sparse:
		bytes += 8 * int64(len(value.Values))
	case Path:
		bytes += (edgeBytes + 4) * int64(len(value.Nodes))
	case []any:
		for i := 0; i < len(value) && add(0, value[i]); i++ {
			continue
		}
	case map[string]any:
		bytes += 12 * valueBytes // the smallest table
		for key, entry := range value {
			if !add(2*valueBytes+len(key), entry) {
				break
			}
		}
	}
	return bytes
}
