package walkers

import (
	"slices"

	"github.com/cairn/cairn/internal/refusal"
)

// lanes split each member into vertices, one for each lane that it is in. The arcs of a vertex are those edges of its
// member that its lane lets pass, and they lead into the next lane. So a walk that must keep to a pattern, or to one
// edge type, is a plain walk on this graph, and as fast.
type lanes struct {
	list  []lane
	types map[string]uint16 // numbers the edge types that lanes name, from 1
	// joined gives each member a single vertex, with the edges that any of its lanes lets pass.
	joined bool

	firsts []uint32 // by member, its first vertex, and then the number of vertices
	owners []uint32 // by vertex, its member
	of     []uint16 // by vertex, its lane; ascending within a member
}

type lane struct {
	typ  uint16 // the type of its edges, or anyType
	next uint16
}

const (
	anyType = 0
	// noType is for a lane that has no edges.
	noType = 1<<16 - 1
)

// typeNumber numbers an edge type for the lanes. The empty one is anyType.
func (l *lanes) typeNumber(name string) uint16 {
	if l.types == nil {
		l.types = map[string]uint16{}
	}
	if name != "" && l.types[name] == 0 {
		l.types[name] = uint16(len(l.types) + 1)
	}
	return l.types[name]
}

// fill makes the vertices. each lists the members of a lane.
func (l *lanes) fill(members uint32, each func(lane int, visit func(member uint32))) error {
	l.firsts = make([]uint32, members+1)
	total := int64(0)
	for number := range l.list {
		each(number, func(member uint32) { l.firsts[member]++; total++ })
	}
	if total >= noVertex {
		return refusal.Errorf("the nodes stand at %d places in the walks' patterns or types; the limit is %d", total, uint32(noVertex-1))
	}
	for member := range members {
		l.firsts[member+1] += l.firsts[member]
	}
	l.owners, l.of = make([]uint32, total), make([]uint16, total)
	for number := range slices.Backward(l.list) {
		each(number, func(member uint32) {
			l.firsts[member]--
			l.owners[l.firsts[member]], l.of[l.firsts[member]] = member, uint16(number)
		})
	}
	return nil
}

func (l *lanes) bytes() int64 { return 4*int64(len(l.firsts)) + 6*int64(len(l.owners)) }

func (l *lanes) lanesOf(member uint32) []uint16 { return l.of[l.firsts[member]:l.firsts[member+1]] }

// vertex returns the vertex that a member has in a lane.
func (l *lanes) vertex(member uint32, lane uint16) (vertex uint32, has bool) {
	at, has := slices.BinarySearch(l.lanesOf(member), lane)
	return l.firsts[member] + uint32(at), has
}

// pass returns the vertex to which a lane leads along the i-th edge of a side.
func (l *lanes) pass(through lane, s *side, i int) (vertex uint32, passes bool) {
	if through.typ != anyType && through.typ != s.types[i] {
		return 0, false
	}
	return l.vertex(s.entries[i].target(), through.next)
}

// add adds the vertices of a member to the reader's block, given its edges.
func (l *lanes) add(r *reader, member uint32, sides ...side) {
	own := l.lanesOf(member)
	if l.joined {
		r.addPicked(sides, func(s *side, i int) (uint32, bool) {
			return s.entries[i].target(), slices.ContainsFunc(own, func(lane uint16) bool {
				_, passes := l.pass(l.list[lane], s, i)
				return passes
			})
		})
		return
	}
	for _, lane := range own {
		r.addPicked(sides, func(s *side, i int) (uint32, bool) { return l.pass(l.list[lane], s, i) })
	}
}

// addPicked adds a vertex with the edges to which pick gives a target.
func (r *reader) addPicked(sides []side, pick func(s *side, i int) (target uint32, picked bool)) {
	for number := range sides {
		s, kept := &sides[number], r.picked[number][:0]
		for i, e := range s.entries {
			if target, picked := pick(s, i); picked {
				kept = append(kept, entryOf(target, e.weight()))
			}
		}
		r.picked[number] = kept
	}
	r.addDistinct(r.picked[0], r.picked[1])
}
