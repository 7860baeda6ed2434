package nn

import (
	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/vec"
)

// Stack passes x through the hidden layers, each followed by a ReLU, and returns what each head makes of the result.
// There is a block for each hidden layer, and a last one for the heads.
func (t *Tape) Stack(hidden, heads []Layer, blocks []*Block, x *Value) (outputs []*Value) {
	last := blocks[len(hidden)]
	if len(hidden) == 1 && len(heads) == 1 && x.sparse != nil {
		first, plain := hidden[0].(convolution)
		second, alsoPlain := heads[0].(convolution)
		if plain && alsoPlain && !second.spreadsFirst(last) && t.sharesEvenly(bandsOf(first.w)) {
			return []*Value{t.Spread(second.spread(last), t.byBands(first.spread(blocks[0]), x.sparse, first.w, second.w))}
		}
	}
	for i, layer := range hidden {
		x = t.Rectify(layer.Apply(t, blocks[i], x))
	}
	for _, head := range heads {
		outputs = append(outputs, head.Apply(t, last, x))
	}
	return outputs
}

// bandUnits is how many hidden units make a band: few enough that a band of a small graph stays in a core's own cache.
const bandUnits = 64

func bandsOf(w *Value) int { return (w.Cols + bandUnits - 1) / bandUnits }

// sharesEvenly reports whether so many equal tasks keep the threads busy.
func (t *Tape) sharesEvenly(tasks int) bool {
	threads := max(t.Threads, 1)
	return tasks%threads == 0 || tasks > 8*threads
}

// byBands returns relu(a·x·first)·second, and the same bytes as the plain operations do. Those go by rows, and pass
// the whole hidden layer from core to core between products. But hidden units do not depend on each other, so here
// one core takes a band of them through all the products in turn.
func (t *Tape) byBands(a, x *Operator, first, second *Value) *Value {
	hidden := make([]linalg.Dense, bandsOf(first))
	for i := range hidden { // Before a band holds its units, it holds its weights.
		hidden[i] = t.matrix(max(a.Rows(), first.Rows), min(bandUnits, first.Cols-i*bandUnits))
	}
	rooms := make([]linalg.Dense, max(t.Threads, 1))
	for i := range rooms {
		rooms[i] = t.matrix(max(x.Rows(), taskRows), bandUnits)
	}
	// eachBand gives visit the units of a band, its columns in first, and a matrix as wide to work in.
	eachBand := func(visit func(h linalg.Dense, from, to int, room linalg.Dense)) {
		t.Blocks(first.Cols, bandUnits, func(worker, from, to int) {
			visit(hidden[from/bandUnits], from, to, rooms[worker].Narrowed(to-from))
		})
	}

	eachBand(func(h linalg.Dense, from, to int, room linalg.Dense) {
		for row := range first.Rows {
			copy(h.At(row), first.At(row)[from:to])
		}
		alone.MulSparse(room.Slice(0, x.Rows()), x.Sparse, h.Slice(0, first.Rows))
		alone.Blocks(a.Rows(), taskRows, func(_, top, end int) {
			units := h.Slice(top, end).Whole()
			alone.SparseProduct(vec.Set, units, a.Slice(top, end), room.Slice(0, x.Rows()))
			units.Gate(units, units)
		})
	})
	out := t.matrix(a.Rows(), second.Cols)
	t.Blocks(out.Rows, taskRows, func(_, top, end int) {
		mode := vec.Set
		for i, h := range hidden {
			alone.Product(mode, out.Slice(top, end), h.Slice(top, end), second.Slice(i*bandUnits, i*bandUnits+h.Cols))
			mode = vec.Add
		}
	})

	return t.result(out, func(grad linalg.Dense) {
		aBack, xBack := a.transpose(t.Team), x.transpose(t.Team)
		firstGrad, secondGrad := t.matrix(first.Rows, first.Cols), t.matrix(second.Rows, second.Cols)
		eachBand(func(h linalg.Dense, from, to int, room linalg.Dense) {
			h = h.Slice(0, a.Rows())
			alone.SetGram(secondGrad.Slice(from, to), h, grad)
			secondBack := second.Slice(from, to).Transposed()
			alone.Blocks(h.Rows, taskRows, func(_, top, end int) { // The units give way to their gradients.
				units, slopes := h.Slice(top, end).Whole(), room.Slice(0, end-top)
				alone.Mul(slopes, grad.Slice(top, end), secondBack)
				units.Gate(slopes.Whole(), units)
			})
			spread := room.Slice(0, x.Rows())
			aBack.product(alone, vec.Set, spread.Whole(), h)
			xBack.product(alone, vec.Set, firstGrad.Band(from, from+h.Stride), spread)
		})
		t.passGrad(first, firstGrad)
		t.passGrad(second, secondGrad)
	}, first, second)
}
