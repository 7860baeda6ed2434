package kv

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// AddNode is [Loader.MergeNode], but returns [ErrExists] if this load has already listed the id.
func (l *Loader) AddNode(node Node) error {
	again, err := l.listNode(node)
	if again {
		return l.must(fmt.Errorf("node %q %w in this load", node.ID, ErrExists))
	}
	return err
}

// MergeNode is [Loader.PutNode] for a list of nodes: it counts for [LoadOptions.Sync] and [Loader.UnlistedNodes].
func (l *Loader) MergeNode(node Node) error {
	_, err := l.listNode(node)
	return err
}

func (l *Loader) listNode(node Node) (again bool, err error) {
	if err := cmp.Or(l.ready(), checkNotReserved(node.Labels...)); err != nil {
		return false, l.must(err)
	}
	number, labels, err := l.putNode(node)
	if err != nil {
		return false, l.must(err)
	}
	l.sync.addNode(number, labels)
	return !l.listed.CheckedAdd(number), nil
}

// PutNode adds a node, or merges it into the one with its id, as [Tx.PutNode] does.
func (l *Loader) PutNode(node Node) error {
	err := cmp.Or(l.ready(), checkNotReserved(node.Labels...))
	if err == nil {
		_, _, err = l.putNode(node)
	}
	return l.must(err)
}

func (l *Loader) putNode(node Node) (number uint32, labels []uint16, err error) {
	patch, err := l.change.compileNode(node)
	if err != nil {
		return 0, nil, err
	}
	if number, err = l.ensureNode(node.ID, l.ids.key(node.ID)); err != nil {
		return 0, nil, err
	}
	for _, v := range patch.vectors {
		if err := l.putVector(v.property, number, v.vector); err != nil {
			return 0, nil, err
		}
	}
	if len(patch.labels)+len(patch.fields) > 0 {
		err = l.editRecord(number, func(before record) record { return before.patched(patch.record) })
	}
	return number, patch.labels, err
}

func (l *Loader) editRecord(node uint32, edit func(before record) record) (err error) {
	var before record
	if encoded, changed := l.records[node]; changed {
		err = before.decode(encoded, l.change.catalog)
	} else if node < l.change.base.nextNode {
		before, err = l.before.nodeRecord(node)
	}
	if err != nil {
		return err
	}
	if after := edit(before); l.change.replaceRecord(node, before, after) {
		l.records[node] = after.encode()
		l.updated.Add(node)
	}
	return nil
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
		if id, position, err = freeHyperedgeID(stem, position, l.LookUp); err != nil {
			return l.must(err)
		}
	}
	l.hyperedges[stem] = position + 1
	l.sync.addHyperedge(hyperedge.Type)
	putNode := func(node Node) error {
		number, _, err := l.putNode(node)
		l.listed.Add(number)
		return err
	}
	return l.must(l.change.writeHyperedge(id, hyperedge, putNode, func(member Edge) error {
		return l.addEdge(member, l.ids.key(member.From), l.ids.key(member.To))
	}))
}

func (l *Loader) writeNumbers(to sink) error {
	// Sorting on the first bytes spares most comparisons a visit to the strings, which are all over the heap.
	type entry struct {
		start  uint64
		offset uint32
	}
	ids := append(slices.Clip(l.change.newIDs), l.removedIDs...)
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
		if value = value[:0]; int(e.offset) < len(l.change.newIDs) {
			value = littleEndian.AppendUint32(value, l.change.base.nextNode+e.offset)
		}
		if err := setOrDelete(to, key, value); err != nil {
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
