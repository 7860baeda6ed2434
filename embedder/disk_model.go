package embedder

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
)

// A rowFile is a table on disk, with a row for each vertex, in whole stripes.
type rowFile struct {
	*kv.ScratchFile
	stride, rows int
}

// scratch returns a temporary file that lasts as long as the job.
func (j *job) scratch() (*kv.ScratchFile, error) {
	file, err := j.snapshot.Scratch()
	if err == nil {
		j.files = append(j.files, file)
	}
	return file, err
}

func (j *job) newRowFile(dim int) (_ *rowFile, err error) {
	f := &rowFile{stride: vec.Stride(dim), rows: j.graph.Len()}
	if f.ScratchFile, err = j.scratch(); err != nil {
		return nil, err
	}
	return f, f.write(stripesOf(int64(f.rows))*stripeVertices, make([]float32, 1)) // All before it reads as zeros.
}

func (f *rowFile) read(first int, rows []float32) error {
	_, err := f.ReadAt(memory.Bytes(rows), 4*int64(first)*int64(f.stride))
	return err
}

func (f *rowFile) write(first int, rows []float32) error {
	_, err := f.WriteAt(memory.Bytes(rows), 4*int64(first)*int64(f.stride))
	return err
}

func (f *rowFile) store() rowStore { return rowStore{f, 4 * int64(f.stride), int64(f.rows)} }

// newDiskModel returns a model of zeros.
func (j *job) newDiskModel(dim int) (m *model, err error) {
	m = &model{dim: dim, stride: vec.Stride(dim), learned: make([]bool, j.graph.Len()), job: j}
	if m.file, err = j.newRowFile(dim); err == nil {
		m.spareFile, err = j.newRowFile(dim)
	}
	return m, err
}

// A block is some consecutive rows of a model, in memory.
type block struct {
	first, end  uint32
	data        []float32
	dim, stride int
}

func (b block) row(vertex uint32) []float32 { return b.data[int(vertex-b.first)*b.stride:][:b.dim] }

func (b block) has(vertex uint32) bool { return vertex-b.first < b.end-b.first }

var firstRow = []uint32{0}

func (b block) prefetch(vertex uint32) { vec.Prefetch(memory.Bytes(b.row(vertex)), 4*b.dim, firstRow) }

// block returns the rows from first up to end. For a model on disk they are a copy in room, which it may grow.
func (m *model) block(first, end int, room *[]float32) (block, error) {
	b := block{first: uint32(first), end: uint32(end), dim: m.dim, stride: m.stride}
	if m.file == nil {
		b.data = m.data[first*m.stride:]
		return b, nil
	}
	*room = resized(*room, (end-first)*m.stride)
	b.data = *room
	return b, m.file.read(first, b.data)
}

const (
	// blockBytes is the size of the blocks of [model.edit].
	blockBytes = 2 << 20
	// diskThreads bounds how many of them are held at once.
	diskThreads = 4
)

// edit lets change alter every block of the model, in parallel. It is the same for a model in memory and on disk.
func (m *model) edit(ctx context.Context, j *job, change func(worker int, b block) error) error {
	threads, rooms := j.threads, make([][]float32, j.threads)
	if m.file != nil {
		threads = min(threads, diskThreads)
	}
	return parallel.Ranges(ctx, threads, len(m.learned), max(1, blockBytes/4/m.dim), func(worker, from, to int) error {
		b, err := m.block(from, to, &rooms[worker])
		if err == nil {
			err = change(worker, b)
		}
		if err != nil || m.file == nil {
			return err
		}
		return m.file.write(from, b.data)
	})
}

// editWith is edit, row by row, with the same row of another model.
func (m *model) editWith(ctx context.Context, j *job, other *model, change func(vertex uint32, row, otherRow []float32) error) error {
	rooms := make([][]float32, j.threads)
	return m.edit(ctx, j, func(worker int, b block) error {
		others, err := other.block(int(b.first), int(b.end), &rooms[worker])
		for vertex := b.first; vertex < b.end && err == nil; vertex++ {
			err = change(vertex, b.row(vertex), others.row(vertex))
		}
		return err
	})
}

// keptRows is some rows of a model, as a [kv.VectorSource].
type keptRows struct {
	model           *model
	nodes, vertices []uint32
	distinct        bool // they are not all the same
	rooms           sync.Pool
}

func (k *keptRows) Shape() (nodes []uint32, dim int) { return k.nodes, k.model.dim }

func (k *keptRows) Rows(from, to int, room *[]float32) ([]float32, error) {
	read, isOld := k.rooms.Get().(*[]float32)
	if !isOld {
		read = new([]float32)
	}
	defer k.rooms.Put(read)
	*room = resized(*room, (to-from)*k.model.dim)[:0]
	for vertices := k.vertices[from:to]; len(vertices) > 0; {
		count, _ := slices.BinarySearch(vertices, vertices[0]+uint32(max(1, blockBytes/4/k.model.dim)))
		b, err := k.model.block(int(vertices[0]), int(vertices[count-1])+1, read)
		if err != nil {
			return nil, err
		}
		for _, vertex := range vertices[:count] {
			*room = append(*room, b.row(vertex)...)
		}
		vertices = vertices[count:]
	}
	return *room, nil
}
