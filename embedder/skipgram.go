package embedder

import "github.com/cairn/cairn/internal/vec"

// skipGram is a [contrast] of each vertex of a walk with those within a window of it.
type skipGram struct {
	contrast
	window int
}

func newSkipGram(frequencies []float64, window, negatives int, plain bool) *skipGram {
	return &skipGram{newContrast(frequencies, negatives, window+1, plain), window}
}

func (sg *skipGram) maxRows(length int) int { return sg.pool + 2*length }

// list appends the pool of negatives, then the walk's centers, then its contexts.
func (sg *skipGram) list(walk []uint32, t *task) {
	sg.listPool(t, contextRow)
	listWalk(walk, t)
}

func listWalk(walk []uint32, t *task) {
	for _, vertex := range walk {
		t.rows = append(t.rows, centerRow(vertex))
	}
	for _, vertex := range walk {
		t.rows = append(t.rows, contextRow(vertex))
	}
}

func (sg *skipGram) train(t *task, table vec.Table) {
	steps, rest := sg.start(t, table)
	centers, contexts := rest[:len(rest)/2], rest[len(rest)/2:]
	prefetch(table, centers, 0, lookahead)
	prefetch(table, contexts, 0, lookahead+sg.window)
	for i, center := range centers {
		prefetch(table, centers, i+lookahead, 1)
		prefetch(table, contexts, i+lookahead+sg.window, 1)
		before, after := t.around(contexts, i, sg.window)
		steps.step(center, before, after)
	}
}

// around returns the rows on either side of the i-th, to a random reach, which makes near ones count more.
func (t *task) around(rows []uint32, i, window int) (before, after []uint32) {
	reach, _ := t.random.Below(uint32(window))
	return rows[max(0, i-int(reach)-1):i], rows[i+1 : min(len(rows), i+int(reach)+2)]
}
