package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func near(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-4 }

// guarded returns a random table, and a band of it with other numbers on every side.
func guarded(r *rand.Rand, rows, width int) (Table, Band) {
	table := randomTable(r, rows+2, width+2*lineFloats, 1)
	return table, table.Band(lineFloats, lineFloats+width).Slice(1, rows+1)
}

// thin clears half of a's entries, and lists the others after one that belongs to no row.
func thin(r *rand.Rand, a Factor, rows, cols int) Lists {
	lists := Lists{[]int{1}, []uint32{0}, []float32{1}}
	for i := range rows {
		for k := range cols {
			if entry := &a.Data[i*a.RowStep+k*a.Step]; r.IntN(2) == 0 {
				*entry = 0
			} else {
				lists.Columns, lists.Values = append(lists.Columns, uint32(k)), append(lists.Values, *entry)
			}
		}
		lists.Starts = append(lists.Starts, len(lists.Columns))
	}
	return lists
}

func TestProductsMatchPlainSumsAtEveryLength(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		for dim := 1; dim <= 300; dim++ {
			rows, count, mode := dim%13, 1+dim%7, Mode(dim%3 == 0)
			a, b := randomTable(r, 16, 16, 1), randomTable(r, count, dim, 1)
			left := []Factor{{a.Data, 16, 1}, {a.Data, 1, 16}}[dim%2]
			lists := thin(r, left, rows, count)
			result := func(write func(c Band)) []float32 {
				table, c := guarded(rand.New(rand.NewPCG(2, 2)), rows, b.Stride)
				write(c)
				return table.Data
			}
			want := result(func(c Band) {
				for i := range rows {
					if mode == Set {
						clear(c.Row(i))
					}
					for k := range count {
						for j, x := range b.Row(uint32(k)) {
							c.Row(i)[j] += left.Data[i*left.RowStep+k*left.Step] * x
						}
					}
				}
			})
			dense, sparse := result(func(c Band) { c.Multiply(mode, left, b) }), result(func(c Band) { c.Combine(mode, lists, b) })
			if !slices.EqualFunc(dense, want, near) || !slices.EqualFunc(sparse, want, near) {
				t.Fatalf("%d × %d times %d × %d is wrong", rows, count, count, dim)
			}
		}
	})
}
