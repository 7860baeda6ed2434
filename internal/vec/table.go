package vec

import (
	"math"

	"github.com/cairn/cairn/internal/memory"
)

// A Table is rows of floats. Each is padded with zeros to whole cache lines, so that kernels have no ragged ends.
type Table struct {
	Data   []float32
	Stride int
}

const lineFloats = 16

// NewTable returns a table of zeros.
func NewTable(rows, dim int) Table {
	return Table{memory.Huge(memory.Aligned[float32](rows * Stride(dim))), Stride(dim)}
}

// Stride returns the length of a row with its padding.
func Stride(dim int) int { return (dim + lineFloats - 1) / lineFloats * lineFloats }

// Row returns a row with its padding.
func (t Table) Row(row uint32) []float32 { return t.Data[int(row)*t.Stride:][:t.Stride:t.Stride] }

// Prefetch starts to bring rows into the cache.
func (t Table) Prefetch(rows []uint32) { Prefetch(memory.Bytes(t.Data), 4*t.Stride, rows) }

// Prefetch starts to bring into the cache some rows of a table of any kind.
func Prefetch(table []byte, rowBytes int, rows []uint32) {
	if len(rows) > 0 {
		prefetch(&table[0], rowBytes, &rows[0], len(rows))
	}
}

// MaxPairs is how many rows one training step can take.
const MaxPairs = 256

// Pairs is the rows that a center is trained against. A positive weight draws the two together, and a negative one
// pushes them apart. Its size includes the learning rate.
type Pairs struct {
	Len     int
	Offset  float32              // added to every dot product
	Rows    [MaxPairs + 4]uint32 // Kernels read in fours.
	Weights [MaxPairs]float32
	scores  [MaxPairs]float32
}

// Train takes one step up the gradient of Σ |w|·log σ(sign(w)·(row·center + offset)), in the center and in the rows. All dot
// products are taken first. A row may be listed twice, but must not be the center, and must lie within the table:
// the kernels do not check.
func (t Table) Train(center uint32, pairs *Pairs) {
	if pairs.Len > 0 {
		padding := (*[3]uint32)(pairs.Rows[pairs.Len:])
		*padding = [3]uint32{center, center, center}
		active.train(t, center, pairs)
	}
}

func trainPortable(t Table, center uint32, pairs *Pairs) {
	u, rows := t.Row(center), pairs.Rows[:pairs.Len]
	for i, row := range rows {
		dot := pairs.Offset
		for k, c := range t.Row(row)[:len(u)] {
			dot += c * u[k]
		}
		weight := pairs.Weights[i]
		if weight < 0 {
			dot = -dot
		}
		pairs.scores[i] = weight / (1 + float32(math.Exp(float64(min(dot, 30)))))
	}
	for start := 0; start < len(u); start += lineFloats {
		line := (*[lineFloats]float32)(u[start:])
		before := *line
		for i, row := range rows {
			c, gradient := (*[lineFloats]float32)(t.Row(row)[start:]), pairs.scores[i]
			for k := range c {
				line[k] += gradient * c[k]
				c[k] += gradient * before[k]
			}
		}
	}
}
