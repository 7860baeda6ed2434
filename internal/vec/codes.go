package vec

import "github.com/cairn/cairn/internal/memory"

// Codes is rows of numbers from −127 to 127. Each is padded with zeros to whole cache lines.
type Codes struct {
	Data   []int8
	Stride int
}

// NewCodes returns rows of zeros.
func NewCodes(rows, dim int) Codes {
	const line = 64
	stride := (dim + line - 1) / line * line
	return Codes{memory.Aligned[int8](rows * stride), stride}
}

// Row returns a row with its padding.
func (c Codes) Row(row uint32) []int8 { return c.Data[int(row)*c.Stride:][:c.Stride:c.Stride] }

// Prefetch starts to bring rows into the cache.
func (c Codes) Prefetch(rows []uint32) { Prefetch(memory.Bytes(c.Data), c.Stride, rows) }

// Dots sets dots[i] to the product of query and rows[i]. query is padded like a row, and dots has room for three more
// than rows, which must lie within c: the kernels do not check.
func (c Codes) Dots(query []int8, rows []uint32, dots []int32) {
	if len(rows) > 0 {
		active.codeDots(c, query[:c.Stride], rows, dots[:len(rows)+3])
	}
}

func codeDotsPortable(c Codes, query []int8, rows []uint32, dots []int32) {
	for i, row := range rows {
		var dot int32
		for k, code := range c.Row(row)[:len(query)] {
			dot += int32(code) * int32(query[k])
		}
		dots[i] = dot
	}
}
