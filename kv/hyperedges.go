package kv

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"
)

// A hyperedge is stored as a node with HyperedgeLabel, and an edge of MemberType from it to each member. Walks pass
// through it like any node. Applications can read this label and type, but not write them.
const (
	HyperedgeLabel = "_Hyperedge"
	MemberType     = "_MEMBER"
)

// A Hyperedge joins any number of nodes. Change its properties with [Tx.SetProps], and delete it with
// [Tx.DeleteNode]. It loses a member when that node is deleted.
type Hyperedge struct {
	ID      string   // set on reading, and ignored on adding
	Members []string // a member may repeat; read back oldest node first
	Type    string   // optional; kept as the property "type"
	Weight  *float64
	Time    time.Time
	Props   Props
}

const hyperedgeTypeProperty = "type"

func checkNotReserved(names ...string) error {
	for _, name := range names {
		if name == HyperedgeLabel || name == MemberType {
			return invalid("the name %s is reserved for hyperedges", name)
		}
	}
	return nil
}

// AddHyperedge adds a hyperedge, also beside an equal one, and returns its id. It creates the members that do not
// exist.
func (tx *Tx) AddHyperedge(hyperedge Hyperedge) (id string, err error) {
	if err := tx.ready(); err != nil {
		return "", err
	}
	if id, err = freeHyperedgeID(hyperedge.idStem(), tx.lookUp); err != nil {
		return "", err
	}
	return id, tx.change.writeHyperedge(id, hyperedge, tx.putNode, func(member Edge) error {
		_, err := tx.addEdge(member)
		return tx.must(err)
	})
}

// Hyperedge returns the hyperedge with the given id, or [ErrNoEdge].
func (s *Snapshot) Hyperedge(id string) (Hyperedge, error) {
	number, found, err := s.lookUp(id)
	if err != nil {
		return Hyperedge{}, err
	}
	if !found || !s.labelled(HyperedgeLabel).Contains(number) {
		return Hyperedge{}, fmt.Errorf("%w: hyperedge %q", ErrNoEdge, id)
	}
	node, err := s.NodeAt(number)
	if err != nil {
		return Hyperedge{}, err
	}
	hyperedge := Hyperedge{ID: id}
	if typ, isText := node.Props[hyperedgeTypeProperty].(string); isText {
		hyperedge.Type = typ
		delete(node.Props, hyperedgeTypeProperty)
	}
	if len(node.Props) > 0 {
		hyperedge.Props = node.Props
	}
	members, err := s.Edges(id, Out, MemberType)
	for _, member := range members {
		hyperedge.Members = append(hyperedge.Members, member.To)
		hyperedge.Weight, hyperedge.Time = member.Weight, member.Time
	}
	return hyperedge, err
}

// Hyperedges returns the ids of the hyperedges that a node is a member of.
func (s *Snapshot) Hyperedges(member string) ([]string, error) {
	return s.Neighbors(member, In, MemberType)
}

// idStem follows from the type, time and members, so that loading a hyperedge again finds it. The id adds its
// position among equal ones.
func (h Hyperedge) idStem() string {
	identity := binary.AppendVarint(appendSized(nil, h.Type), h.Time.UnixMicro())
	for _, member := range slices.Sorted(slices.Values(h.Members)) {
		identity = appendSized(identity, member)
	}
	return fmt.Sprintf("_h:%.12x", sha256.Sum256(identity))
}

func hyperedgeID(stem string, position int) string { return fmt.Sprintf("%s-%d", stem, position) }

// freeHyperedgeID finds an unused position. It doubles its stride and then bisects, so that adding many
// equal hyperedges is not quadratic.
func freeHyperedgeID(stem string, lookUp func(id string) (uint32, bool, error)) (string, error) {
	taken, free := -1, -1
	for stride := 1; free != taken+1 || free < 0; stride *= 2 {
		probe := taken + stride
		if free >= 0 {
			probe = (taken + free) / 2
		}
		_, found, err := lookUp(hyperedgeID(stem, probe))
		switch {
		case err != nil:
			return "", err
		case found:
			taken = probe
		default:
			free = probe
		}
	}
	return hyperedgeID(stem, free), nil
}

// writeHyperedge checks a hyperedge, and then writes its node and edges through the given functions.
func (c *change) writeHyperedge(id string, h Hyperedge, putNode func(Node) error, addEdge func(Edge) error) error {
	if len(h.Members) == 0 {
		return invalid("a hyperedge needs at least one member")
	}
	members := make([]Edge, len(h.Members))
	for i, member := range h.Members {
		members[i] = Edge{From: id, To: member, Type: MemberType, Weight: h.Weight, Time: h.Time}
		_, _, err := c.compileEdge(members[i])
		if err := cmp.Or(checkName("a member's id", member), err); err != nil {
			return err
		}
	}
	node := Node{ID: id, Labels: []string{HyperedgeLabel}, Props: h.Props}
	if h.Type != "" {
		node.Props = Props{}
		maps.Copy(node.Props, h.Props)
		node.Props[hyperedgeTypeProperty] = h.Type
	}
	if err := putNode(node); err != nil {
		return err
	}
	for _, member := range members {
		if err := addEdge(member); err != nil {
			return err
		}
	}
	return nil
}
