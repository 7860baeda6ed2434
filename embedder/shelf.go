package embedder

import (
	"context"
	"math"

	"github.com/cairn/cairn/internal/parallel"
)

// Vertices are dealt to the partitions in stripes, so that each has a share of every part of the graph, and can still
// be read in sizeable pieces.
const (
	stripeBits     = 5
	stripeVertices = 1 << stripeBits
	absent         = math.MaxUint32
)

func stripesOf(vertices int64) int { return int((vertices + stripeVertices - 1) / stripeVertices) }

// shelfRows is the rows of the largest partition.
func shelfRows(vertices int64, partitions int) int {
	return (stripesOf(vertices) + partitions - 1) / partitions * stripeVertices
}

// A shelf is a stretch of a trainer's table that holds one partition of a file.
type shelf struct {
	*job
	rows     []float32
	firstRow uint32

	file      *rowFile // nil while it is empty
	partition int
	// starts has, for each stripe, the row of its first vertex, or absent.
	starts []uint32
}

// hold writes back what the shelf holds, and reads another partition. A nil file leaves it empty.
func (s *shelf) hold(ctx context.Context, file *rowFile, partition int) error {
	if s.file == file && s.partition == partition {
		return nil
	}
	if err := s.move(ctx, (*rowFile).write); err != nil {
		return err
	}
	s.file, s.partition = file, partition
	for stripe := range s.starts {
		if s.starts[stripe] = absent; stripe%s.partitions == partition {
			s.starts[stripe] = s.firstRow + uint32(stripe/s.partitions*stripeVertices)
		}
	}
	return s.move(ctx, (*rowFile).read)
}

func (s *shelf) move(ctx context.Context, transfer func(f *rowFile, first int, rows []float32) error) error {
	if s.file == nil {
		return nil
	}
	stripes, floats := (len(s.starts)-s.partition+s.partitions-1)/s.partitions, stripeVertices*s.file.stride
	return parallel.Ranges(ctx, s.threads, stripes, 64, func(_, from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			err = transfer(s.file, (i*s.partitions+s.partition)*stripeVertices, s.rows[i*floats:][:floats])
		}
		return err
	})
}

// gather returns the number of each vertex that the shelf holds, by its place there.
func (s *shelf) gather(numberOf func(vertex uint32) float64, room []float64) []float64 {
	room = room[:0]
	for first := s.partition * stripeVertices; first < s.graph.Len(); first += s.partitions * stripeVertices {
		for vertex := first; vertex < min(first+stripeVertices, s.graph.Len()); vertex++ {
			room = append(room, numberOf(uint32(vertex)))
		}
	}
	return room
}
