package index

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sort"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// sortedValues is the base of a property index: the nodes in the order of their values. A range of values is then a
// stretch of one array.
type sortedValues struct {
	valuesHeader
	nodes []uint32
	// For each distinct key, and once more at the end, where it starts in keys and where its nodes start.
	keyStarts  []uint64
	nodeStarts []uint32
	keys       []byte
}

type valuesHeader struct {
	Count    int    `json:"count"`
	Distinct int    `json:"distinct"`
	KeyBytes int    `json:"key_bytes"`
	LastNode uint32 `json:"last_node"`
}

// The records of a property index, in key order, before nodesRecord.
const (
	keyStartsRecord  = 'i'
	nodeStartsRecord = 'j'
	keysRecord       = 'k'
)

func sortValues(ctx context.Context, s *kv.Snapshot, property string) (*sortedValues, error) {
	type entry struct {
		key  string
		node uint32
	}
	var entries []entry
	b := &sortedValues{}
	err := s.PropertyValues(property, allNodes(s), func(node uint32, value any) error {
		entries, b.LastNode = append(entries, entry{keyOf(value), node}), node
		return ctx.Err()
	})
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(strings.Compare(a.key, b.key), cmp.Compare(a.node, b.node)) })
	mark := func() {
		b.keyStarts, b.nodeStarts = append(b.keyStarts, uint64(len(b.keys))), append(b.nodeStarts, uint32(len(b.nodes)))
	}
	for i, e := range entries {
		if i == 0 || e.key != entries[i-1].key {
			mark()
			b.keys = append(b.keys, e.key...)
		}
		b.nodes = append(b.nodes, e.node)
	}
	mark()
	b.Count, b.Distinct, b.KeyBytes = len(b.nodes), len(b.keyStarts)-1, len(b.keys)
	return b, err
}

func allNodes(s *kv.Snapshot) *roaring.Bitmap {
	return roaring.Or(s.NodeSet(), s.NodeSet(kv.HyperedgeLabel))
}

func (b *sortedValues) write(put putFunc) ([]byte, error) {
	err := cmp.Or(
		writeArray(put, keyStartsRecord, b.keyStarts),
		writeArray(put, nodeStartsRecord, b.nodeStarts),
		writeArray(put, keysRecord, b.keys),
		writeArray(put, nodesRecord, b.nodes),
	)
	if err != nil {
		return nil, err
	}
	return json.Marshal(b.valuesHeader)
}

func openValues(stored kv.Index) (*sortedValues, error) {
	b := &sortedValues{}
	if err := readHeader(stored, &b.valuesHeader); err != nil {
		return nil, err
	}
	b.keyStarts, b.nodeStarts = make([]uint64, b.Distinct+1), make([]uint32, b.Distinct+1)
	b.keys, b.nodes = make([]byte, b.KeyBytes), make([]uint32, b.Count)
	if len(stored.Header) == 0 { // An index that a repair has emptied has no records.
		return b, nil
	}
	return b, cmp.Or(
		readArray(stored, keyStartsRecord, b.keyStarts),
		readArray(stored, nodeStartsRecord, b.nodeStarts),
		readArray(stored, keysRecord, b.keys),
		readArray(stored, nodesRecord, b.nodes),
	)
}

func (b *sortedValues) key(i int) []byte { return b.keys[b.keyStarts[i]:b.keyStarts[i+1]] }

// before returns how many nodes have a key below the given one.
func (b *sortedValues) before(key string) uint32 {
	return b.nodeStarts[sort.Search(b.Distinct, func(i int) bool { return string(b.key(i)) >= key })]
}

func (b *sortedValues) find(ranges []Range) *roaring.Bitmap {
	stretches, count := make([][]uint32, len(ranges)), 0
	for i, r := range ranges {
		stretches[i] = b.nodes[b.before(r.start):b.before(r.end)]
		count += len(stretches[i])
	}
	words := int(b.LastNode/64 + 1)
	if count < words/16 {
		nodes := slices.Concat(stretches...)
		slices.Sort(nodes)
		return roaring.BitmapOf(nodes...)
	}
	dense := make([]uint64, (words+1023)/1024*1024) // Whole containers are taken over without a copy.
	for _, stretch := range stretches {
		for _, node := range stretch {
			dense[node/64] |= 1 << (node % 64)
		}
	}
	return roaring.FromDense(dense, false)
}

// Values answers conditions on one ordinary property of a snapshot from its index. It is valid as [Vectors] is.
type Values struct {
	snapshot *kv.Snapshot
	property string
	build    *build // keeps the index in the cache
	base     *sortedValues
	delta    *delta[[]string]
	direct   *roaring.Bitmap
}

type valueIndex struct {
	base    *sortedValues
	changes follower[[]string]
}

// Values returns the index over an ordinary property, or nil if it has none.
func (c *Cache) Values(s *kv.Snapshot, property string) (*Values, error) {
	stored, indexed := s.Index(property)
	if !indexed || s.IsVectorProperty(property) {
		return nil, nil
	}
	v := &Values{snapshot: s, property: property, build: c.build(s, property, stored)}
	index, err := opened(v.build, func() (*valueIndex, error) {
		base, err := openValues(stored)
		return &valueIndex{base: base}, err
	})
	if err != nil {
		return nil, err
	}
	v.base = index.base
	v.delta, v.direct, err = index.changes.follow(stored, func(keys *[]string, nodes *roaring.Bitmap, added func(uint32)) error {
		return s.PropertyValues(property, nodes, func(node uint32, value any) error {
			*keys = append(*keys, keyOf(value))
			added(node)
			return nil
		})
	})
	return v, err
}

// Find returns the nodes whose value lies in any of ranges. The caller may modify the set.
func (v *Values) Find(ranges ...Range) (*roaring.Bitmap, error) {
	within := func(key string) bool {
		return slices.ContainsFunc(ranges, func(r Range) bool { return r.start <= key && key < r.end })
	}
	nodes := v.base.find(ranges)
	nodes.AndNot(v.delta.changed)
	for row, key := range v.delta.rows {
		if v.delta.live[row] && within(key) {
			nodes.Add(v.delta.nodes[row])
		}
	}
	if v.direct.IsEmpty() {
		return nodes, nil
	}
	nodes.AndNot(v.direct)
	return nodes, v.snapshot.PropertyValues(v.property, v.direct, func(node uint32, value any) error {
		if within(keyOf(value)) {
			nodes.Add(node)
		}
		return nil
	})
}
