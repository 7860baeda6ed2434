package embedder

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// hyperedges is an incidence matrix, with a row for each hyperedge of two or more members and its weight in every
// entry. The columns are the nodes that are not hyperedges, and number the rows of a model.
type hyperedges struct {
	linalg.Sparse
	keys       []uint64 // the same for hyperedges with the same members
	sortedKeys []uint64
	nodes      []uint32

	roles  []labelRole
	roleOf []int // the first of a node's labels in roles, or len(roles)
	byRole [][]uint32
}

// A labelRole is a label, with the most members of one hyperedge that have it.
type labelRole struct {
	Label string `json:"label"`
	Most  int    `json:"most"`
}

func (j *job) hyperedges(ctx context.Context, method Method) (*hyperedges, error) {
	a, err := j.symmetricAdjacency(ctx, method)
	if err != nil {
		return nil, err
	}
	g, columns, isHyperedge := &hyperedges{}, make([]uint32, a.Rows()), make([]bool, a.Rows())
	reserved := j.snapshot.NodeSet(kv.HyperedgeLabel)
	for vertex := range columns {
		node := j.graph.Node(uint32(vertex))
		if columns[vertex], isHyperedge[vertex] = uint32(len(g.nodes)), reserved.Contains(node); !isHyperedge[vertex] {
			g.nodes = append(g.nodes, node)
		}
	}
	g.Sparse = linalg.NewSparse(len(g.nodes))
	add := func(weight float32, vertices ...uint32) {
		start := len(g.Columns)
		for _, vertex := range vertices {
			if !isHyperedge[vertex] {
				g.Add(columns[vertex], weight)
			}
		}
		if len(g.Columns) < start+2 {
			g.Columns, g.Values = g.Columns[:start], g.Values[:start]
			return
		}
		g.keys = append(g.keys, keyOf(g.Columns[start:]))
		g.EndRow()
	}
	for vertex := range uint32(a.Rows()) {
		neighbors, weights := a.Row(int(vertex))
		if isHyperedge[vertex] && len(neighbors) > 0 {
			add(slices.Min(weights), neighbors...) // A member that is listed twice has twice the weight.
			continue
		}
		for i, neighbor := range neighbors {
			if neighbor > vertex {
				add(weights[i], vertex, neighbor)
			}
		}
	}
	if g.Rows() == 0 {
		return nil, refusal.Errorf("there is no hyperedge or edge with two different selected members to learn from")
	}
	g.sortedKeys = slices.Sorted(slices.Values(g.keys))
	g.findRoles(j.snapshot)
	return g, ctx.Err()
}

func keyOf(members []uint32) (key uint64) {
	for _, member := range members {
		key = uint64(random.New(key, uint64(member)))
	}
	return key
}

// has reports whether members, in order, form a hyperedge.
func (g *hyperedges) has(members []uint32) bool {
	_, found := slices.BinarySearch(g.sortedKeys, keyOf(members))
	return found
}

// findRoles lists the members' labels, commonest first.
func (g *hyperedges) findRoles(s *kv.Snapshot) {
	g.roleOf = slices.Repeat([]int{-1}, g.Cols)
	for _, label := range commonestFirst(s.Stats().Labels) {
		var rows []uint32
		for node := range roaring.Values(s.NodeSet(label)) {
			if row, selected := slices.BinarySearch(g.nodes, node); selected && g.roleOf[row] < 0 {
				g.roleOf[row], rows = len(g.roles), append(rows, uint32(row))
			}
		}
		if len(rows) > 0 {
			g.roles, g.byRole = append(g.roles, labelRole{Label: label}), append(g.byRole, rows)
		}
	}
	g.byRole = append(g.byRole, nil)
	for row, role := range g.roleOf {
		if role < 0 {
			g.roleOf[row], g.byRole[len(g.roles)] = len(g.roles), append(g.byRole[len(g.roles)], uint32(row))
		}
	}
	present := make([]int, len(g.byRole))
	for edge := range g.Rows() {
		rows, _ := g.Row(edge)
		for _, row := range rows {
			present[g.roleOf[row]]++
		}
		for _, row := range rows {
			if role := g.roleOf[row]; role < len(g.roles) {
				g.roles[role].Most = max(g.roles[role].Most, present[role])
			}
			present[g.roleOf[row]] = 0
		}
	}
}

// pairReach is how many of the next members one is paired with, in a hyperedge too large for all pairs.
const pairReach = 4

// somePairs yields all pairs of a few members, and of more a ring in which each has the same number of partners.
func somePairs(members int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := range members {
			last := members - 1
			if members > 2*pairReach+1 {
				last = i + pairReach
			}
			for k := i + 1; k <= last; k++ {
				if !yield(i, k%members) {
					return
				}
			}
		}
	}
}

// pairs returns which nodes share the hyperedges outside a fold, with an entry for each time, and how many each is in.
// This is HHᵀ − D, except that a member's weight is divided among its partners, so that large hyperedges do not drown
// the small ones.
func (g *hyperedges) pairs(seed uint64, without fold) (together linalg.Sparse, degrees []float32) {
	each := func(visit func(edge int, rows []uint32, weight float32, partners int)) {
		for edge := range g.Rows() {
			if held, _ := without.holds(g.keys[edge]); !held {
				rows, weights := g.Row(edge)
				visit(edge, rows, weights[0], min(len(rows)-1, 2*pairReach))
			}
		}
	}
	together, degrees = linalg.Sparse{Cols: g.Cols, Starts: make([]int, g.Cols+1)}, make([]float32, g.Cols)
	each(func(_ int, rows []uint32, _ float32, partners int) {
		for _, row := range rows {
			together.Starts[row+1] += partners
			degrees[row]++
		}
	})
	for row := range g.Cols {
		together.Starts[row+1] += together.Starts[row]
	}
	together.Columns, together.Values = make([]uint32, together.Starts[g.Cols]), make([]float32, together.Starts[g.Cols])
	next := slices.Clone(together.Starts)
	each(func(edge int, rows []uint32, weight float32, partners int) {
		if partners < len(rows)-1 {
			rows = slices.Clone(rows)
			rand.New(new(random.New(seed, ringStream, uint64(edge)))).Shuffle(len(rows), func(i, k int) { rows[i], rows[k] = rows[k], rows[i] })
		}
		for i, k := range somePairs(len(rows)) {
			for _, ends := range [2][2]uint32{{rows[i], rows[k]}, {rows[k], rows[i]}} {
				together.Columns[next[ends[0]]], together.Values[next[ends[0]]] = ends[1], weight/float32(partners)
				next[ends[0]]++
			}
		}
	})
	return together, degrees
}
