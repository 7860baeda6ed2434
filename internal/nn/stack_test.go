package nn

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/random"
)

// scattered returns a matrix with up to twice so many entries in a row.
func scattered(rows, cols, entries int, seed uint64) linalg.Sparse {
	m, r := linalg.NewSparse(cols), random.New(seed)
	for range rows {
		for count, _ := r.Below(uint32(2 * entries)); count > 0; count-- {
			column, _ := r.Below(uint32(cols))
			m.Add(column, 0.5+r.Float32())
		}
		m.EndRow()
	}
	return m
}

func TestStackGradients(t *testing.T) {
	block, x := NewGraph(randomSparse(vertices, 1)).Block(nil, 0, nil), SparseInput(randomSparse(5, 2))
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			p := &Parameters{Seed: 3}
			hidden, heads := []Layer{kind(p, 5, 4)}, []Layer{kind(p, 4, 3)}
			checkGradient(t, p, func(t *Tape) float64 { return probe(t, t.Stack(hidden, heads, []*Block{block, block}, x)[0]) })
		})
	}
}

// Whether bands are used depends on the threads, so they must give the very same bytes as the plain operations.
func TestBandsTrainAsPlainOperationsDo(t *testing.T) {
	for _, size := range []struct{ vertices, features, hidden, dim int }{
		{9, 4, 3, 2}, {30, 200, 128, 128}, {1700, 90, 150, 20}, {800, 300, 256, 64},
	} {
		graph, x := NewGraph(scattered(size.vertices, size.vertices, 3, 1)), SparseInput(scattered(size.vertices, size.features, 5, 2))
		most := make([]uint32, 2*size.vertices/3)
		for i := range most {
			most[i] = uint32(size.vertices - 1 - i)
		}
		for _, outputs := range [][]uint32{nil, most} {
			trained := func(threads int, banded bool) (all []float32) {
				p, tape, r := &Parameters{Seed: 1}, &Tape{Team: linalg.Team{Threads: threads}}, random.New(1)
				first, second := GCN(p, size.features, size.hidden), GCN(p, size.hidden, size.dim)
				if !banded {
					first = layerFunc(first.Apply)
				}
				for range 3 {
					tape.Reset()
					outer := graph.Block(outputs, 2, &r)
					inner := graph.Block(outer.Inputs, 2, &r)
					probe(tape, tape.Stack([]Layer{first}, []Layer{second}, []*Block{inner, outer}, tape.Select(x, inner.Inputs))[0])
					tape.Backward()
					p.Step(tape, 0.1)
				}
				return slices.Concat(p.Values[0].Data, p.Values[1].Data)
			}
			want := trained(1, false)
			for threads := 1; threads <= 4; threads++ {
				if !slices.Equal(trained(threads, true), want) {
					t.Errorf("%+v, for %d outputs, differs on %d threads", size, len(outputs), threads)
				}
			}
		}
	}
}

func BenchmarkStack(b *testing.B) {
	const count, features, units, dim = 3000, 1500, 256, 64
	block, x := NewGraph(scattered(count, count, 4, 1)).Block(nil, 0, nil), SparseInput(scattered(count, features, 18, 2))
	p, tape := &Parameters{}, &Tape{Team: team.Awake()}
	first, heads := GCN(p, features, units), []Layer{GCN(p, units, dim)}
	for name, hidden := range map[string]Layer{"bands": first, "plain": layerFunc(first.Apply)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				tape.Reset()
				tape.SimilarityLoss(tape.UnitRows(tape.Stack([]Layer{hidden}, heads, []*Block{block, block}, x)[0]), nil, true)
				tape.Backward()
				p.Step(tape, 0.005)
			}
		})
	}
}
