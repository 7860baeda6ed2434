package walkers

import (
	"context"
	"sync/atomic"

	"github.com/cairn/cairn/internal/parallel"
)

// A footprint is a step of a flight: a place, and the vertex there. With noVertex it says that a walk ends there.
type footprint struct{ at, vertex uint32 }

const footprintBytes = 8

// A trail keeps the steps of a flight on disk. They outweigh the walkers ten times over, and with them in memory too
// few walkers would share each showing of a window. Each wave has a region of the file, which fills in any order.
type trail struct {
	file      scratch
	waveSteps uint32
	filled    []atomic.Int64  // by wave, in footprints
	buffers   [][][]footprint // by worker, then wave
	arenas    [][]footprint   // by worker, all its buffers
}

func newTrail(g *Graph, waves, waveSteps, workers int, bytes int64) (*trail, error) {
	size := int(min(max(bytes/footprintBytes/int64(waves*workers), 64), int64(waveSteps)))
	t := &trail{waveSteps: uint32(waveSteps), filled: make([]atomic.Int64, waves)}
	for range workers {
		arena, buffers := make([]footprint, waves*size), make([][]footprint, waves)
		for wave := range buffers {
			buffers[wave] = arena[wave*size : wave*size : (wave+1)*size]
		}
		t.arenas, t.buffers = append(t.arenas, arena), append(t.buffers, buffers)
	}
	t.file.snapshot = g.snapshot
	_, err := t.file.reserve(t.place(waves, 0))
	return t, err
}

// place returns where a footprint of a wave lies. A walk leaves no more of them than it has places.
func (t *trail) place(wave int, footprint int64) int64 {
	return (int64(wave)*int64(t.waveSteps) + footprint) * footprintBytes
}

func (t *trail) add(worker int, prints []footprint) error {
	buffers := t.buffers[worker]
	for _, p := range prints {
		wave := p.at / t.waveSteps
		if len(buffers[wave]) == cap(buffers[wave]) {
			if err := t.flush(worker, int(wave)); err != nil {
				return err
			}
		}
		buffers[wave] = append(buffers[wave], p)
	}
	return nil
}

func (t *trail) flush(worker, wave int) error {
	buffer := t.buffers[worker][wave]
	t.buffers[worker][wave] = buffer[:0]
	count := int64(len(buffer))
	return t.file.write(bytesOf(buffer), t.place(wave, t.filled[wave].Add(count)-count))
}

// finish writes what the buffers hold, which frees them for reading.
func (t *trail) finish() error {
	for worker := range t.buffers {
		for wave := range t.filled {
			if err := t.flush(worker, wave); err != nil {
				return err
			}
		}
	}
	return nil
}

// retrace moves the steps of one of the flight's waves into w.
func (t *trail) retrace(ctx context.Context, wave int, w *Wave) error {
	const readPrints = 32 << 10
	first := uint32(wave) * t.waveSteps
	return parallel.Ranges(ctx, len(t.arenas), int(t.filled[wave].Swap(0)), min(readPrints, len(t.arenas[0])), func(worker, from, to int) error {
		prints := t.arenas[worker][:to-from]
		if err := t.file.read(bytesOf(prints), t.place(wave, int64(from))); err != nil {
			return err
		}
		for _, p := range prints {
			if p.vertex == noVertex {
				w.endAt(p.at - first)
			} else {
				w.paths[p.at-first] = p.vertex
			}
		}
		return nil
	})
}
