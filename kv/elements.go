package kv

import "time"

// These read one thing about a node or an edge, for queries that visit millions of them.

// HasLabel reports whether the node with the given number has a label. It reads nothing from disk.
func (s *Snapshot) HasLabel(node uint32, label string) bool { return s.labelled(label).Contains(node) }

// HasVector reports whether the node with the given number has a vector in property. It reads nothing from disk.
func (s *Snapshot) HasVector(node uint32, property string) bool {
	return s.state.set(spaceSet(s.state.catalog.Columns[property].Space)).Contains(node)
}

// CountLabel returns how many nodes have a label. It reads nothing from disk.
func (s *Snapshot) CountLabel(label string) int64 { return int64(s.labelled(label).GetCardinality()) }

// CountNodes returns how many nodes there are, those that stand for hyperedges included.
func (s *Snapshot) CountNodes() int64 { return int64(s.state.set(liveSet).GetCardinality()) }

// OrdinaryProps returns the properties of the node with the given number, without its dense vectors.
func (s *Snapshot) OrdinaryProps(node uint32) (Props, error) {
	stored, err := s.nodeRecord(node)
	if err != nil {
		return nil, err
	}
	return stored.props(s.state.catalog)
}

// EdgeType returns the type of the edge behind an arc.
func (s *Snapshot) EdgeType(arc Arc) string { return s.state.catalog.Types.list[arc.typ] }

// EdgeProperty returns one property of the edge behind one of owner's arcs, or nil if it does not have it. The weight
// and the time count as properties.
func (s *Snapshot) EdgeProperty(owner uint32, arc Arc, property string) (any, error) {
	switch {
	case property == "weight" && arc.flags&hasWeight != 0:
		return arc.Weight, nil
	case property == "time" && arc.HasTime():
		return time.UnixMicro(arc.Time).UTC(), nil
	}
	key, known := s.state.catalog.Keys.numbers[property]
	if !known {
		return nil, nil
	}
	stored, err := s.edgeRecord(owner, arc)
	if err != nil {
		return nil, err
	}
	return decodeValue(stored.value(key))
}

// AppendKey appends bytes that differ for any two edges.
func (id EdgeID) AppendKey(to []byte) []byte { return append(to, edgePropsKey(id)...) }
