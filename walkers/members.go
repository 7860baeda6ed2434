package walkers

import "github.com/RoaringBitmap/roaring/v2"

// members numbers the selected nodes from zero, in order.
type members struct {
	count uint32
	// Both are nil if every node keeps its number.
	nodes  []uint32 // by member
	byNode []uint32
}

func numberMembers(selected *roaring.Bitmap) members {
	m := members{count: uint32(selected.GetCardinality())}
	if m.count == 0 || selected.Maximum() < m.count {
		return m
	}
	m.nodes, m.byNode = selected.ToArray(), make([]uint32, selected.Maximum()+1)
	for node := range m.byNode {
		m.byNode[node] = noVertex
	}
	for member, node := range m.nodes {
		m.byNode[node] = uint32(member)
	}
	return m
}

func (m *members) node(member uint32) uint32 {
	if m.nodes == nil {
		return member
	}
	return m.nodes[member]
}

func (m *members) of(node uint32) (member uint32, selected bool) {
	if int(node) < len(m.byNode) {
		return m.byNode[node], m.byNode[node] != noVertex
	}
	return node, m.byNode == nil && node < m.count
}

// set returns the nodes.
func (m *members) set() *roaring.Bitmap {
	set := roaring.BitmapOf(m.nodes...)
	if m.nodes == nil {
		set.AddRange(0, uint64(m.count))
	}
	return set
}

// each calls visit for the members among some nodes, in order.
func (m *members) each(nodes *roaring.Bitmap, visit func(member uint32)) {
	nodes.Iterate(func(node uint32) bool {
		if member, selected := m.of(node); selected {
			visit(member)
		}
		return true
	})
}
