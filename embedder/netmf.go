package embedder

import (
	"context"
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/partition"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/random"
)

// NetMF (Qiu et al. 2018) factorises the matrix that [DeepWalk] approximates: the logarithm, where it is positive, of
// how much likelier than chance a short walk from one node is to meet another. A field left zero takes its default.
type NetMF struct {
	Dim       int `json:"dim,omitempty"`       // 128
	Window    int `json:"window,omitempty"`    // 10 steps
	Negatives int `json:"negatives,omitempty"` // 1
	// Cells bounds the matrix's columns: 2048. A graph of more nodes is cut into this many connected cells, and the
	// matrix tells how likely a walk is to meet each cell.
	Cells int `json:"cells,omitempty"`
	// Taper makes far steps count less: not at all at 0, and as in DeepWalk at 1, the default.
	Taper     *float64 `json:"taper,omitempty"`
	Smoothing *float64 `json:"smoothing,omitempty"` // as in DeepWalk
}

// Name returns "netmf".
func (NetMF) Name() string { return "netmf" }

func (NetMF) defaults() Method {
	return NetMF{Dim: defaultDim, Window: 10, Negatives: 1, Cells: 2048, Taper: new(1.0), Smoothing: new(0.5)}
}

func (n NetMF) memory(g extent) int64 {
	cells := min(int64(max(n.Cells, n.Dim)), g.vertices)
	return 2*cells*g.vertices + 10*cells*min(8*cells, g.vertices) + 2*g.table(n.Dim) + 2*g.matrix()
}

func (n NetMF) embed(ctx context.Context, j *job) (*model, error) {
	a, err := j.symmetricAdjacency(ctx, n)
	if err != nil {
		return nil, err
	}
	cells := partition.Cells(a, max(n.Cells, n.Dim), random.New(j.seed, initStream))
	logs, err := n.logMatrix(ctx, j, a, cells)
	if err != nil {
		return nil, err
	}
	vectors, err := logs.factorize(ctx, j, n.Dim)
	if err != nil {
		return nil, err
	}
	m := modelOf(vectors, onAnArc(a))
	return m, m.smooth(ctx, j.graph, float32(*n.Smoothing))
}

// A logMatrix has a row for each vertex and a column for each cell. It is the method's largest part, so it is kept in
// fixed point.
type logMatrix struct {
	rows    int
	entries []int16
	// scales weighs each column as the columns of all the cell's vertices would weigh.
	scales []float32
}

const logUnit = 1.0 / 1024

// logMatrix returns log max(1, vol/b · Σᵣ wᵣ·Pʳ·C), in which C has 1/vol(cell) where a vertex is in a cell.
func (n NetMF) logMatrix(ctx context.Context, j *job, a linalg.Sparse, cells partition.Partition) (*logMatrix, error) {
	const blockColumns = 64
	logs := &logMatrix{a.Rows(), make([]int16, a.Rows()*cells.Count), make([]float32, cells.Count)}
	volumes, total := cells.Volumes(a.RowSums())
	for _, cell := range cells.Of {
		if cell != partition.None {
			logs.scales[cell]++
		}
	}
	f32.Sqrt(logs.scales, logs.scales)

	team, steps, weights := j.team(), transitions(a), n.stepWeights()
	sum, next := linalg.NewDense(a.Rows(), blockColumns), linalg.NewDense(a.Rows(), blockColumns)
	meter := progress.Start(j.progress, "building the matrix", cells.Count)
	for first := 0; first < cells.Count; first += blockColumns {
		width := min(blockColumns, cells.Count-first)
		var members []int
		for vertex, cell := range cells.Of {
			if int(cell) >= first && int(cell) < first+width {
				members = append(members, vertex)
			}
		}
		clear(sum.Data)
		for step := n.Window - 1; step >= 0; step-- { // Horner's rule
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for _, vertex := range members {
				cell := cells.Of[vertex]
				sum.At(vertex)[int(cell)-first] += float32(weights[step] * total / volumes[cell] / float64(n.Negatives))
			}
			team.MulSparse(next, steps, sum)
			sum, next = next, sum
		}
		team.EachRow(a.Rows(), func(vertex int) {
			row := sum.At(vertex)[:width]
			f32.Clamp(row, row, 1, math.MaxFloat32)
			f32.LogInPlace(row)
			f32.Float32ToInt16Scale(logs.entries[vertex*cells.Count+first:], row, 1/logUnit)
		})
		meter.Add(width)
	}
	return logs, nil
}

// stepWeights returns the share of each step of the window.
func (n NetMF) stepWeights() []float64 {
	weights, window := make([]float64, n.Window), float64(n.Window)
	for step := range weights {
		weights[step] = (window - *n.Taper*float64(step)) / (window*window - *n.Taper*window*(window-1)/2)
	}
	return weights
}

// read sets rows to those from first up to end, a step apart. It reuses their memory.
func (l *logMatrix) read(rows *linalg.Sparse, first, end, step int) {
	*rows = linalg.Sparse{Cols: len(l.scales), Starts: append(rows.Starts[:0], 0), Columns: rows.Columns[:0], Values: rows.Values[:0]}
	for row := first; row < end; row += step {
		for column, entry := range l.entries[row*rows.Cols:][:rows.Cols] {
			if entry != 0 {
				rows.Add(uint32(column), float32(entry)*logUnit*l.scales[column])
			}
		}
		rows.EndRow()
	}
}

// factorize returns U·√Σ of the truncated singular value decomposition, as M·V/√Σ. A sample of the rows gives V.
func (l *logMatrix) factorize(ctx context.Context, j *job, dim int) (linalg.Dense, error) {
	const rowsPerColumn, iterations, blockRows = 8, 4, 64
	meter, step := progress.Start(j.progress, "factorising", 2), 1+l.rows/(rowsPerColumn*len(l.scales))
	var sample linalg.Sparse
	l.read(&sample, 0, l.rows, step)
	basis, values, err := j.team().RightSingular(ctx, sample, dim, iterations, random.New(j.seed, taskStream))
	if err != nil {
		return linalg.Dense{}, err
	}
	meter.Add(1)
	defer meter.Add(1)
	for k, value := range values {
		if value > 0 {
			values[k] = float32(1 / math.Sqrt(float64(value)*math.Sqrt(float64(step))))
		}
	}
	for column := range basis.Rows {
		f32.Mul(basis.At(column), basis.At(column), values)
	}
	vectors, blocks := linalg.NewDense(l.rows, dim), make([]linalg.Sparse, j.threads)
	return vectors, parallel.Ranges(ctx, j.threads, l.rows, blockRows, func(worker, from, to int) error {
		block := blocks[worker] // Beside another's, it would share a cache line.
		l.read(&block, from, to, 1)
		linalg.Team{Threads: 1}.MulSparse(vectors.Slice(from, to), block, basis)
		blocks[worker] = block
		return nil
	})
}
