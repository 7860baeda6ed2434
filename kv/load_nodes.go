package kv

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/parallel"
)

// AddNode is [Loader.PutNode] for a list of nodes: it returns [ErrExists] if this load has already added the id.
func (l *Loader) AddNode(node Node) error {
	if err := l.PutNode(node); err != nil {
		return err
	}
	if !l.listed.CheckedAdd(l.numbers[node.ID]) {
		return l.must(fmt.Errorf("node %q %w in this load", node.ID, ErrExists))
	}
	return nil
}

// PutNode adds a node, or merges it into the one with its id, as [Tx.PutNode] does.
func (l *Loader) PutNode(node Node) error {
	if err := cmp.Or(l.ready(), checkNotReserved(node.Labels...)); err != nil {
		return l.must(err)
	}
	return l.must(l.putNode(node))
}

func (l *Loader) putNode(node Node) error {
	patch, err := l.change.compileNode(node)
	if err != nil {
		return err
	}
	number, err := l.ensureNode(node.ID)
	if err != nil {
		return err
	}
	for _, v := range patch.vectors {
		if err := l.putVector(v.property, number, v.vector); err != nil {
			return err
		}
	}
	if len(patch.labels)+len(patch.fields) == 0 {
		return nil
	}
	var before record
	if encoded, changed := l.records[number]; changed {
		err = before.decode(encoded, l.change.catalog)
	} else if number < l.change.base.nextNode {
		before, err = l.before.nodeRecord(number)
	}
	if err != nil {
		return err
	}
	if after := before.patched(patch.record); l.change.replaceRecord(number, before, after) {
		l.records[number] = after.encode()
		l.updated.Add(number)
	}
	return nil
}

// HasNode reports whether the database or the load so far has a node with this id.
func (l *Loader) HasNode(id string) (bool, error) {
	_, found, err := l.lookUp(id)
	return found, err
}

func (l *Loader) lookUp(id string) (node uint32, found bool, err error) {
	if node, found = l.numbers[id]; found || l.change.base.nextNode == 0 {
		return node, found, nil
	}
	return l.before.lookUp(id)
}

// ensureNode returns the number of a node, and creates it if need be.
func (l *Loader) ensureNode(id string) (uint32, error) {
	if node, seen := l.numbers[id]; seen {
		return node, nil
	}
	node, found, err := l.lookUp(id)
	if err != nil {
		return 0, err
	}
	if found {
		l.numbers[strings.Clone(id)] = node
		l.named.Add(node)
		return node, nil
	}
	if node, err = l.change.addNode(id); err != nil {
		return 0, err
	}
	l.numbers[l.change.newIDs[len(l.change.newIDs)-1]] = node
	return node, nil
}

// AddHyperedge adds a hyperedge. It is taken for a stored one if their members, type, time and position among such
// equal hyperedges match.
func (l *Loader) AddHyperedge(hyperedge Hyperedge) error {
	if err := l.ready(); err != nil {
		return err
	}
	stem := hyperedge.idStem()
	position := l.hyperedges[stem]
	id := hyperedgeID(stem, position)
	if l.options.Append {
		var err error
		if id, position, err = freeHyperedgeID(stem, position, l.lookUp); err != nil {
			return l.must(err)
		}
	}
	l.hyperedges[stem] = position + 1
	return l.must(l.change.writeHyperedge(id, hyperedge, l.putNode, l.addEdge))
}

func (l *Loader) writeNodes(ctx context.Context) error {
	jobs := []func(sink) error{l.writeNumbers, l.writeRecords}
	err := parallel.For(ctx, l.before.db.threads, len(jobs), func(_, job int) error { return l.stage.write(jobs[job]) })
	if err != nil {
		return err
	}
	return l.writeVectors(ctx)
}

func (l *Loader) writeNumbers(to sink) error {
	// Sorting on the first bytes spares most comparisons a visit to the strings, which are all over the heap.
	type entry struct {
		start  uint64
		offset uint32
	}
	ids := l.change.newIDs
	entries := make([]entry, len(ids))
	for i, id := range ids {
		var start [8]byte
		copy(start[:], id)
		entries[i] = entry{bigEndian.Uint64(start[:]), uint32(i)}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return strings.Compare(ids[a.offset], ids[b.offset])
	})
	key, value := []byte{numberPrefix}, make([]byte, 4)
	for _, e := range entries {
		key = append(key[:1], ids[e.offset]...)
		littleEndian.PutUint32(value, l.change.base.nextNode+e.offset)
		if err := to.Set(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) writeRecords(to sink) error {
	for _, node := range slices.Sorted(maps.Keys(l.records)) {
		if err := setOrDelete(to, numberedKey(recordPrefix, node), l.records[node]); err != nil {
			return err
		}
	}
	return nil
}

// NewNodes counts the nodes that the load has created so far.
func (l *Loader) NewNodes() int { return len(l.change.newIDs) }
