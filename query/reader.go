package query

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

const idProperty = cypher.IDProperty

// A reader answers for the graph in the expressions of one query or search. It belongs to one goroutine.
type reader struct {
	snapshot *kv.Snapshot
	indexes  *index.Cache
	ctx      context.Context
	env      *cypher.Env

	blocks   []*block // of the scans that are under way
	whole    wholeColumns
	labelled map[string]*roaring.Bitmap
	probes   map[probeKey]*probe
}

func (r *reader) begin(ctx context.Context, memoryBytes int64) {
	r.ctx, r.env = ctx, cypher.NewEnv(ctx, r, memoryBytes)
	r.whole = wholeColumns{memoryBytes / 4, map[string]*wholeColumn{}}
	r.labelled, r.probes = map[string]*roaring.Bitmap{}, map[probeKey]*probe{}
}

// node returns the value of a variable that is known to be a node.
func (r *reader) node(v cypher.Variable) uint32 { return uint32(r.env.Get(v).(cypher.Node)) }

// withLabel must not be modified.
func (r *reader) withLabel(label string) *roaring.Bitmap {
	if r.labelled[label] == nil {
		r.labelled[label] = r.snapshot.NodeSet(label)
	}
	return r.labelled[label]
}

// everyNode includes those that stand for hyperedges.
func (r *reader) everyNode() *roaring.Bitmap {
	return roaring.Or(r.snapshot.NodeSet(), r.withLabel(kv.HyperedgeLabel))
}

func (r *reader) HasLabel(node cypher.Node, label string) bool {
	return r.snapshot.HasLabel(uint32(node), label)
}

func (r *reader) Labels(node cypher.Node) ([]string, error) { return r.snapshot.Labels(uint32(node)) }

func (r *reader) Type(edge cypher.Edge) string { return r.snapshot.EdgeType(edge.Arc) }

func (r *reader) Property(element any, key string) (any, error) {
	if edge, ok := element.(cypher.Edge); ok {
		return r.snapshot.EdgeProperty(edge.Owner, edge.Arc, key)
	}
	node := uint32(element.(cypher.Node))
	if b := r.blockAt(node); b != nil && key != idProperty {
		if column, err := b.column(r, key); err != nil {
			return nil, err
		} else if b.at < len(column) {
			return column[b.at], nil
		}
	}
	return r.whole.property(r, node, key)
}

// property reads a property, or the id as if it were one.
func property(s *kv.Snapshot, node uint32, key string) (any, error) {
	if key == idProperty {
		return s.ID(node)
	}
	return s.Property(node, key)
}

func (r *reader) Properties(element any) (map[string]any, error) {
	edge, isEdge := element.(cypher.Edge)
	if !isEdge {
		node, err := r.exportNode(element.(cypher.Node))
		props := propsOrEmpty(node.Props)
		props[idProperty] = node.ID
		return props, err
	}
	whole, err := r.exportEdge(edge)
	props := propsOrEmpty(whole.Props)
	if whole.Weight != nil {
		props["weight"] = *whole.Weight
	}
	if edge.Arc.HasTime() {
		props["time"] = whole.Time
	}
	return props, err
}

// A block is the stretch of nodes that a scan is in. A property is read for all of them at once, which is several
// times faster than one by one.
type block struct {
	nodes   []uint32
	at      int
	columns map[string][]any
}

// scan gives a variable each of nodes in turn. Its blocks start small, since few rows may be wanted.
func (r *reader) scan(v cypher.Variable, nodes *roaring.Bitmap, next proceed) error {
	const firstBlock, lastBlock = 16, 4096
	b := &block{columns: map[string][]any{}}
	r.blocks = append(r.blocks, b)
	defer func() { r.blocks = r.blocks[:len(r.blocks)-1] }()
	for rest, size := nodes.ManyIterator(), firstBlock; ; size = min(4*size, lastBlock) {
		buffer := slices.Grow(b.nodes[:0], size)[:size]
		b.nodes = buffer[:rest.NextMany(buffer)]
		clear(b.columns)
		for b.at = range b.nodes {
			r.env.Set(v, cypher.Node(b.nodes[b.at]))
			if err := next(); err != nil {
				return err
			}
		}
		if err := r.ctx.Err(); err != nil || len(b.nodes) < size {
			return err
		}
	}
}

// blockAt returns the block of a scan that stands at a node, or nil.
func (r *reader) blockAt(node uint32) *block {
	for _, b := range r.blocks {
		if b.nodes[b.at] == node {
			return b
		}
	}
	return nil
}

// column returns a property of the first nodes of the block: of all, unless the values are large.
func (b *block) column(r *reader, key string) ([]any, error) {
	const mostBytes, mostColumns = 1 << 20, 16
	column, read := b.columns[key]
	if read || len(b.columns) == mostColumns || r.snapshot.IsVectorProperty(key) {
		return column, nil
	}
	column = make([]any, len(b.nodes))
	at, bytes := 0, int64(0)
	err := r.snapshot.PropertyValues(key, roaring.BitmapOf(b.nodes...), func(node uint32, value any) error {
		at += slices.Index(b.nodes[at:], node)
		size, err := r.env.Size(value)
		if column[at], bytes = value, bytes+size; bytes > mostBytes {
			column = column[:at+1]
			return errEnough
		}
		return err
	})
	b.columns[key] = column
	return column, unlessEnough(err)
}
