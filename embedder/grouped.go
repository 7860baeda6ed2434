package embedder

import (
	"slices"

	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/vec"
)

// groupedSkipGram is [skipGram] over vertices that fall into groups, with each context's negatives drawn from its own
// group. Telling the groups apart is then no part of what the vectors have to learn.
type groupedSkipGram struct {
	contrast
	window  int
	groupOf []uint16 // by vertex
	groups  []group
	// mostGroups bounds those on one walk.
	mostGroups int
}

type group struct {
	vertices []uint32
	noise    []random.Alias
}

func newGroupedSkipGram(frequencies []float64, groupOf []uint16, mostGroups, window, negatives int) *groupedSkipGram {
	count := int(slices.Max(groupOf)) + 1
	sg := &groupedSkipGram{newContrast(nil, negatives, window+1, false), window, groupOf, make([]group, count), mostGroups}
	visits := make([][]float64, count)
	for vertex, frequency := range frequencies {
		if number := groupOf[vertex]; frequency > 0 {
			sg.groups[number].vertices, visits[number] = append(sg.groups[number].vertices, uint32(vertex)), append(visits[number], frequency)
		}
	}
	for number := range sg.groups {
		sg.groups[number].noise = aliasOf(visits[number], noisePower)
	}
	return sg
}

func (sg *groupedSkipGram) maxRows(length int) int {
	return min(sg.mostGroups, length)*sg.pool + 2*length
}

// list appends a pool of negatives for each group on the walk, then its centers, then its contexts. A vertex's mark is
// the number of its pool.
func (sg *groupedSkipGram) list(walk []uint32, t *task) {
	pooled := make([]uint16, 0, 8)
	t.marks = t.marks[:0]
	for _, vertex := range walk {
		pool := slices.Index(pooled, sg.groupOf[vertex])
		if pool < 0 {
			pool, pooled = len(pooled), append(pooled, sg.groupOf[vertex])
			sg.listGroup(t, vertex)
		}
		t.marks = append(t.marks, uint64(pool))
	}
	listWalk(walk, t)
}

// listGroup appends a pool from the group of a vertex, which stands in for a group so rare that none of it was counted.
func (sg *groupedSkipGram) listGroup(t *task, vertex uint32) {
	g := &sg.groups[sg.groupOf[vertex]]
	for range sg.pool {
		if len(g.vertices) > 0 {
			vertex = g.vertices[t.random.Draw(g.noise)]
		}
		t.rows = append(t.rows, contextRow(vertex))
	}
}

func (sg *groupedSkipGram) train(t *task, table vec.Table) {
	length := len(t.marks)
	pools, centers, contexts := t.rows[:len(t.rows)-2*length], t.rows[len(t.rows)-2*length:][:length], t.rows[len(t.rows)-length:]
	steps, _ := sg.start(t, table)
	table.Prefetch(pools[sg.pool:])
	prefetch(table, centers, 0, lookahead)
	prefetch(table, contexts, 0, lookahead+sg.window)
	same, drawn := make([]uint32, 0, 2*maxWindow), make([]int, len(pools)/sg.pool)
	for i, center := range centers {
		prefetch(table, centers, i+lookahead, 1)
		prefetch(table, contexts, i+lookahead+sg.window, 1)
		before, after := t.around(contexts, i, sg.window)
		for pool := range drawn {
			same = same[:0]
			for k := i - len(before); k <= i+len(after); k++ {
				if k != i && t.marks[k] == uint64(pool) {
					same = append(same, contexts[k])
				}
			}
			steps.rows, steps.drawn = pools[pool*sg.pool:][:sg.pool], drawn[pool]
			steps.step(center, same, nil)
			drawn[pool] = steps.drawn
		}
	}
}
