package nn

import (
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/vec"
)

// An Operator is a sparse matrix that keeps its transpose once that has been needed.
type Operator struct {
	linalg.Sparse
	transposed transpose
}

// A transpose is that of a sparse matrix, in pieces for consecutive ranges of its rows. What one piece multiplies then
// stays in cache, where a tall matrix's whole transpose would fetch each row from memory again for every entry.
type transpose []linalg.Sparse

func (o *Operator) transpose(team linalg.Team) transpose {
	if o.transposed == nil {
		// Every piece passes over the whole product, so it needs many entries for each row of that.
		const leastRows, leastEntries = 4096, 16
		rows, entries := o.Rows(), o.Starts[o.Rows()]-o.Starts[0]
		pieces := max(1, min(rows/leastRows, entries/max(leastEntries*o.Cols, 1)))
		o.transposed = make(transpose, pieces)
		team.Blocks(pieces, 1, func(_, i, _ int) { o.transposed[i] = o.Slice(i*rows/pieces, (i+1)*rows/pieces).Transposed() })
	}
	return o.transposed
}

// product puts m·b in c.
func (m transpose) product(team linalg.Team, mode vec.Mode, c vec.Band, b linalg.Dense) {
	for _, piece := range m {
		team.SparseProduct(mode, c, piece, b.Slice(0, piece.Cols))
		mode, b = vec.Add, b.Slice(piece.Cols, b.Rows)
	}
}
