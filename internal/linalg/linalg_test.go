package linalg

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/cairn/cairn/internal/random"
)

func TestProductsMatchGonumOnAnyThreads(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {7, 33, 17}, {1500, 70, 130}, {300, 400, 5}} {
		rows, inner, cols := shape[0], shape[1], shape[2]
		one := Team{Threads: 1}
		a, b, tall := one.Random(rows, inner, 1, random.New(1)), one.Random(inner, cols, 1, random.New(2)), one.Random(rows, cols, 1, random.New(3))
		sparse := NewSparse(inner)
		for row := range rows {
			for column, x := range a.At(row) {
				if x < -0.5 {
					a.At(row)[column] = 0
				} else {
					sparse.Add(uint32(column), x)
				}
			}
			sparse.EndRow()
		}
		var product, gram mat.Dense
		product.Mul(a.Gonum(), b.Gonum())
		gram.Mul(a.Gonum().T(), tall.Gonum())
		into := func(rows int, fill func(c Dense)) Dense {
			c := one.Random(rows, cols, 1, random.New(4))
			fill(c)
			return c
		}
		for name, test := range map[string]struct {
			want *mat.Dense
			run  func(Team) Dense
		}{
			"dense":      {&product, func(t Team) Dense { return into(rows, func(c Dense) { t.Mul(c, a, b) }) }},
			"sparse":     {&product, func(t Team) Dense { return into(rows, func(c Dense) { t.MulSparse(c, sparse, b) }) }},
			"gram":       {&gram, func(t Team) Dense { return t.Gram(a, tall) }},
			"transposed": {&gram, func(t Team) Dense { return into(inner, func(c Dense) { t.MulSparse(c, sparse.Transposed(), tall) }) }},
		} {
			if got := test.run(one); !mat.EqualApprox(got.Gonum(), test.want, 1e-4) || !slices.Equal(got.Data, test.run(Team{Threads: 5}).Data) {
				t.Errorf("the %s product of shape %v is wrong, or depends on the threads", name, shape)
			}
		}
	}
}

func BenchmarkProducts(b *testing.B) {
	const rows, cols = 20_000, 128
	team := Team{Threads: 2}
	tall, small, out := team.Random(rows, cols, 1, 1), team.Random(cols, cols, 1, 2), NewDense(rows, cols)
	for name, run := range map[string]func(){"Mul": func() { team.Mul(out, tall, small) }, "Gram": func() { team.Gram(tall, out) }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(2*rows*cols*cols*float64(b.N)/1e9/b.Elapsed().Seconds(), "GFLOPS")
		})
	}
}
