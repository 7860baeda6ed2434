package kv

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// DefaultType is the type of an edge that is added without one.
const DefaultType = "EDGE"

// An Edge leads from one node to another.
type Edge struct {
	ID       EdgeID // set on reading, and ignored on adding
	From, To string
	Type     string
	Weight   *float64  // nil for none, which counts as 1; write new(2.5)
	Time     time.Time // zero for none; kept to the microsecond, and read back in UTC
	Props    Props
}

// An EdgeID is the handle of one edge. It stays valid until the edge is deleted, and never comes to mean another.
type EdgeID struct {
	from, to uint32
	typ      uint16
	serial   uint64
}

const edgeIDFormat = "%d-%d-%d-%d"

func (id EdgeID) String() string { return fmt.Sprintf(edgeIDFormat, id.from, id.typ, id.to, id.serial) }

// MarshalText gives a form of the handle that an application can store.
func (id EdgeID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *EdgeID) UnmarshalText(text []byte) error {
	var read EdgeID
	_, err := fmt.Sscanf(string(text), edgeIDFormat, &read.from, &read.typ, &read.to, &read.serial)
	if err != nil || read.String() != string(text) {
		return invalid("%q is not an edge id", text)
	}
	*id = read
	return nil
}

// Edge returns the edge with the given handle, or [ErrNoEdge].
func (s *Snapshot) Edge(id EdgeID) (Edge, error) {
	arc, err := s.findArc(id)
	if err != nil {
		return Edge{}, err
	}
	return s.EdgeOf(id.from, arc)
}

// findArc returns the edge as its source sees it.
func (s *Snapshot) findArc(id EdgeID) (Arc, error) {
	if err := s.settleRange(outPrefix, id.from, id.from); err != nil {
		return Arc{}, err
	}
	owner, arc := side{outPrefix, id.from}, Arc{Node: id.to, typ: id.typ, serial: id.serial}
	err := s.iterate(owner.keys(), func(chunks *pebble.Iterator) error {
		if seekChunk(chunks, owner.appendBoundKey(nil, arc)) {
			arcs, err := decodeChunk(nil, chunks.Key(), chunks.Value())
			if err != nil {
				return err
			}
			if at, found := slices.BinarySearchFunc(arcs, arc, compareArcs); found {
				arc = arcs[at]
				return nil
			}
		}
		return fmt.Errorf("%w: %v", ErrNoEdge, id)
	})
	return arc, err
}

// Edges returns a node's edges of the given types, or of any type if none is given. A self-loop is listed once.
func (s *Snapshot) Edges(id string, direction Direction, types ...string) (edges []Edge, err error) {
	node, err := s.Number(id)
	if err != nil {
		return nil, err
	}
	err = s.Arcs(node, node, direction, types, func(_ uint32, arcs []Arc) error {
		for _, arc := range arcs {
			if direction == Both && arc.Incoming() && arc.Node == node {
				continue
			}
			edge, err := s.EdgeOf(node, arc)
			if err != nil {
				return err
			}
			edges = append(edges, edge)
		}
		return nil
	})
	return edges, err
}

// EdgeOf returns the whole edge behind one of owner's arcs.
func (s *Snapshot) EdgeOf(owner uint32, arc Arc) (edge Edge, err error) {
	edge = Edge{ID: arc.EdgeID(owner), Type: s.state.catalog.Types.list[arc.typ]}
	if edge.From, err = s.ID(edge.ID.from); err != nil {
		return Edge{}, err
	}
	if edge.To, err = s.ID(edge.ID.to); err != nil {
		return Edge{}, err
	}
	if arc.flags&hasWeight != 0 {
		edge.Weight = new(arc.Weight)
	}
	if arc.HasTime() {
		edge.Time = time.UnixMicro(arc.Time).UTC()
	}
	edge.Props, err = s.EdgeProps(owner, arc)
	return edge, err
}

// EdgeProps returns the properties of the edge behind one of owner's arcs. It reads nothing if there are none.
func (s *Snapshot) EdgeProps(owner uint32, arc Arc) (Props, error) {
	stored, err := s.edgeRecord(owner, arc)
	if err != nil {
		return nil, err
	}
	return stored.props(s.state.catalog)
}

func (s *Snapshot) edgeRecord(owner uint32, arc Arc) (record, error) {
	if arc.flags&hasProps == 0 {
		return record{}, nil
	}
	return s.readRecord(edgePropsKey(arc.EdgeID(owner)))
}

// compileEdge checks an edge, and returns its arc, without node or serial, and its properties as a patch.
func (c *change) compileEdge(edge Edge) (arc Arc, props record, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("edge %.80q → %.80q: %w", edge.From, edge.To, err)
		}
	}()
	if err := cmp.Or(checkName("the source id", edge.From), checkName("the target id", edge.To)); err != nil {
		return Arc{}, record{}, err
	}
	arc.Weight = 1
	if edge.Weight != nil {
		if err := checkFinite(*edge.Weight); err != nil {
			return Arc{}, record{}, fmt.Errorf("weight: %w", err)
		}
		arc.Weight, arc.flags = *edge.Weight, arc.flags|hasWeight
	}
	if !edge.Time.IsZero() {
		const maxSeconds = 1 << 42 // about 139,000 years, so that differences in microseconds fit too
		if seconds := edge.Time.Unix(); seconds < -maxSeconds || seconds > maxSeconds {
			return Arc{}, record{}, invalid("the time %v is out of range", edge.Time)
		}
		arc.Time, arc.flags = edge.Time.UnixMicro(), arc.flags|hasTime
	}
	if props.fields, err = c.fields(edge.Props, "weight", "time"); err != nil {
		return Arc{}, record{}, err
	}
	arc.typ, err = c.number(typeNames, "the edge type", cmp.Or(edge.Type, DefaultType))
	return arc, props, err
}

// withProps returns the arc marked as having properties if their encoded record is not empty.
func (a Arc) withProps(encoded []byte) Arc {
	if a.flags &^= hasProps; len(encoded) > 0 {
		a.flags |= hasProps
	}
	return a
}
