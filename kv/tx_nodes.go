package kv

import (
	"cmp"
	"fmt"
	"slices"
)

// AddNode adds a node, or returns [ErrExists] if its id is taken.
func (tx *Tx) AddNode(node Node) error {
	_, found, err := tx.lookUp(node.ID)
	if err != nil {
		return err
	}
	if found {
		return fmt.Errorf("node %q %w", node.ID, ErrExists)
	}
	return tx.PutNode(node)
}

// PutNode adds a node, or merges it into the one with its id: its labels are added and its properties set, a nil
// value removes a property, and everything else stays.
func (tx *Tx) PutNode(node Node) error {
	if err := cmp.Or(tx.ready(), checkNotReserved(node.Labels...)); err != nil {
		return err
	}
	return tx.putNode(node)
}

func (tx *Tx) putNode(node Node) error {
	patch, err := tx.change.compileNode(node)
	if err != nil {
		return err
	}
	number, err := tx.ensureNode(node.ID)
	if err != nil {
		return err
	}
	for _, v := range patch.vectors {
		if err := tx.writeVector(v.property, number, v.vector); err != nil {
			return err
		}
	}
	return tx.editRecord(number, func(stored record) record { return stored.patched(patch.record) })
}

// SetProps sets properties of a node, or returns [ErrNoNode]. A nil value removes a property.
func (tx *Tx) SetProps(id string, props Props) error {
	if _, err := tx.Number(id); err != nil {
		return err
	}
	return tx.PutNode(Node{ID: id, Props: props})
}

// RemoveLabels takes labels off a node, or returns [ErrNoNode].
func (tx *Tx) RemoveLabels(id string, labels ...string) error {
	node, err := tx.Number(id)
	if err := cmp.Or(err, tx.ready(), checkNotReserved(labels...)); err != nil {
		return err
	}
	return tx.editRecord(node, func(stored record) record {
		stored.labels = slices.DeleteFunc(slices.Clone(stored.labels), func(label uint16) bool {
			return slices.Contains(labels, tx.change.catalog.Labels.list[label])
		})
		return stored
	})
}

// DeleteNode deletes a node with its properties, vectors and edges, or returns [ErrNoNode]. Given the id of a
// hyperedge, it deletes that.
func (tx *Tx) DeleteNode(id string) error {
	node, err := tx.Number(id)
	if err := cmp.Or(err, tx.ready()); err != nil {
		return err
	}
	var arcs []Arc
	err = tx.Arcs(node, node, Both, nil, func(_ uint32, chunk []Arc) error {
		arcs = append(arcs, chunk...)
		return nil
	})
	if err != nil {
		return err
	}
	for _, arc := range arcs {
		if arc.Incoming() && arc.Node == node {
			continue // A self-loop went with its outgoing arc.
		}
		if err := tx.removeEdge(node, arc); err != nil {
			return err
		}
	}
	for property := range tx.change.catalog.Columns {
		if err := tx.writeVector(property, node, nil); err != nil {
			return err
		}
	}
	if err := tx.editRecord(node, func(record) record { return record{} }); err != nil {
		return err
	}
	tx.change.editSet(liveSet).Remove(node)
	return tx.sink().Delete(numberKey(id))
}

// ensureNode returns the number of a node, and creates it if need be.
func (tx *Tx) ensureNode(id string) (uint32, error) {
	node, found, err := tx.lookUp(id)
	if found || err != nil {
		return node, err
	}
	if node, err = tx.change.addNode(id); err != nil {
		return 0, err
	}
	return node, tx.sink().Set(numberKey(id), littleEndian.AppendUint32(nil, node))
}

func (tx *Tx) editRecord(node uint32, edit func(stored record) record) error {
	before, err := tx.nodeRecord(node)
	if err != nil {
		return tx.must(err)
	}
	if after := edit(before); tx.change.replaceRecord(node, before, after) {
		return setOrDelete(tx.sink(), numberedKey(recordPrefix, node), after.encode())
	}
	return nil
}
