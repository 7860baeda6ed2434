package kv

import (
	"cmp"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
)

// A syncScope is the part of the database that a load with [LoadOptions.Sync] describes in full. Its methods do
// nothing on a nil scope.
type syncScope struct {
	labels         map[uint16]*roaring.Bitmap // the nodes that the load lists with each
	unlabelled     bool
	types          tally
	hyperedgeTypes map[string]bool

	doomed *roaring.Bitmap // the nodes to remove, once the load is filled
}

func (s *syncScope) addNode(node uint32, labels []uint16) {
	if s == nil {
		return
	}
	s.unlabelled = s.unlabelled || len(labels) == 0
	for _, label := range labels {
		if s.labels[label] == nil {
			s.labels[label] = roaring.New()
		}
		s.labels[label].Add(node)
	}
}

// SyncLabels brings labels into the scope of [LoadOptions.Sync], even if the load lists no node with them.
func (l *Loader) SyncLabels(labels ...string) {
	for _, name := range labels {
		if label, known := l.change.catalog.Labels.numbers[name]; known && l.sync != nil && l.sync.labels[label] == nil && name != HyperedgeLabel {
			l.sync.labels[label] = roaring.New()
		}
	}
}

// SyncTypes brings edge types into the scope of [LoadOptions.Sync], even if the load has no edge of them.
func (l *Loader) SyncTypes(types ...string) {
	for _, name := range types {
		if typ, known := l.change.catalog.Types.numbers[name]; known && l.sync != nil && name != MemberType {
			l.sync.types.add(typ, 1)
		}
	}
}

func (s *syncScope) addHyperedge(typ string) {
	if s != nil && !s.hyperedgeTypes[typ] {
		s.hyperedgeTypes[strings.Clone(typ)] = true
	}
}

// removes says whether a stored arc that no row matches has to go.
func (s *syncScope) removes(owner uint32, arc Arc) bool {
	return s.types.of(arc.typ) > 0 || s.doomed.Contains(owner) || s.doomed.Contains(arc.Node)
}

// removeUnnamed removes the nodes and labels that the load no longer has. Their edges go in writeGraph.
func (l *Loader) removeUnnamed() error {
	scope, base := l.sync, l.change.base
	doomed, err := l.hyperedgesInScope()
	if err != nil {
		return err
	}
	if scope.unlabelled {
		bare := base.set(liveSet).Clone()
		for label := range base.catalog.Labels.list {
			bare.AndNot(base.set(labelSet(uint16(label))))
		}
		doomed.Or(bare)
	}
	for label, listed := range scope.labels {
		stored := base.set(labelSet(label))
		doomed.Or(stored)
		for node := range roaring.Values(roaring.AndNot(roaring.And(stored, l.listed), listed)) {
			err := l.editRecord(node, func(r record) record {
				return record{slices.DeleteFunc(slices.Clone(r.labels), func(other uint16) bool { return other == label }), r.fields}
			})
			if err != nil {
				return err
			}
		}
	}
	scope.doomed = roaring.AndNot(doomed, l.namedSet())
	for node := range roaring.Values(scope.doomed) {
		if err := l.removeNode(node); err != nil {
			return err
		}
	}
	l.rows.cover(base.nextNode)
	return nil
}

func (l *Loader) hyperedgesInScope() (*roaring.Bitmap, error) {
	all, inScope := l.before.labelled(HyperedgeLabel), roaring.New()
	if l.sync.hyperedgeTypes[""] {
		inScope.Or(all)
	}
	return inScope, l.before.PropertyValues(hyperedgeTypeProperty, all, func(node uint32, value any) error {
		if typ, _ := value.(string); l.sync.hyperedgeTypes[typ] {
			inScope.Add(node)
		} else {
			inScope.Remove(node)
		}
		return nil
	})
}

func (l *Loader) removeNode(node uint32) error {
	id, err := l.before.ID(node)
	if err != nil {
		return err
	}
	l.change.newIDs.add(id) // See writeNumbers.
	for property := range l.change.catalog.Columns {
		if err := l.putVector(property, node, nil); err != nil {
			return err
		}
	}
	l.change.editSet(liveSet).Remove(node)
	return cmp.Or(l.editRecord(node, func(record) record { return record{} }), l.hold(0))
}
