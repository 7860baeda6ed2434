package kv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// AddNode is [Loader.ListNode], but returns [ErrExists] if this load has already listed the id.
func (l *Loader) AddNode(node Node) error {
	again, err := l.listNode(node)
	if again {
		return l.must(fmt.Errorf("node %q %w in this load", node.ID, ErrExists))
	}
	return err
}

// ListNode is [Loader.PutNode] for a node that comes with all its labels, as from a table of nodes. That brings them
// into the scope of [LoadOptions.Sync], and takes the node out of [Loader.UnlistedNodes].
func (l *Loader) ListNode(node Node) error {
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

// PutNode adds a node, or merges it into the one with its id, as [Tx.PutNode] does. It does not list the node:
// for [LoadOptions.Sync], use [Loader.ListNode].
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
	if at := l.records.find(node); at != 0 {
		var encoded []byte
		if encoded, err = l.reader.value(at); err == nil {
			err = before.decode(encoded, l.change.catalog)
		}
	} else if node < l.change.base.nextNode {
		before, err = l.before.nodeRecord(node)
	}
	if err != nil {
		return err
	}
	if after := edit(before); l.change.replaceRecord(node, before, after) {
		l.updated.Add(node)
		return l.putValue(l.records, node, after.encode())
	}
	return nil
}

// AddHyperedge adds a hyperedge. It is taken for a stored one if their members, type, time and position among such
// equal hyperedges match.
func (l *Loader) AddHyperedge(hyperedge Hyperedge) error {
	if err := l.ready(); err != nil {
		return err
	}
	id, err := freeHyperedgeID(hyperedge.idStem(), func(id string) (uint32, bool, error) {
		node, found, err := l.LookUp(id)
		return node, found && (l.options.Append || l.listed.Contains(node)), err
	})
	if err != nil {
		return l.must(err)
	}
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

// A sortedID starts with the first bytes of its id, which spares most comparisons a visit to the list.
type sortedID struct {
	start         uint64
	index, inPage uint32
}

const sortedIDBytes = 16

// writeNumbers stores the ids of the new nodes, and deletes those that follow them in the list, which a sync removed.
func (l *Loader) writeNumbers(to sink) error {
	ids := &l.change.newIDs
	entries := make([]sortedID, ids.count)
	var at idPlace
	for i := range entries {
		id, next := ids.read(at)
		var start [8]byte
		copy(start[:], id)
		entries[i], at = sortedID{bigEndian.Uint64(start[:]), uint32(i), at.inPage()}, next
	}
	idOf := func(e sortedID) []byte {
		id, _ := ids.read(placeAt(int(e.index), e.inPage))
		return id
	}
	slices.SortFunc(entries, func(a, b sortedID) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return bytes.Compare(idOf(a), idOf(b))
	})
	key, value := []byte{numberPrefix}, make([]byte, 4)
	for _, e := range entries {
		key = append(key[:1], idOf(e)...)
		if value = value[:0]; int(e.index) < l.NewNodes() {
			value = littleEndian.AppendUint32(value, l.change.base.nextNode+e.index)
		}
		if err := setOrDelete(to, key, value); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) writeRecords(to sink) error {
	return l.records.write(to, &l.values, append(make([]byte, 0, 8), recordPrefix), l.records.sortedGroups())
}
