package walkers

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
)

// A piece is a block of the graph, and the unit in which that is read. It is kept in memory, or spilled to a scratch
// file, from which it comes back some fifty times faster than the snapshot could be decoded again, or neither.
type piece struct {
	members, vertices interval
	arcs              int
	// If these are equal, neither memory nor the file holds its weights.
	lightest, heaviest float32

	kept   *block
	spilt  []int64 // the places of its columns
	tabled []int64 // and of those of its tables
}

// An interval is the numbers from first up to end.
type interval struct{ first, end uint32 }

func (i interval) len() int { return int(i.end - i.first) }

// pieceMembers is the most members of a piece.
const pieceMembers = 4096

// survey reads the whole graph to fill in its pieces, degrees and weights.
func (g *Graph) survey(ctx context.Context) error {
	readers, limit := make([]reader, g.workers()), g.pieceLimit()
	for i := range readers {
		readers[i].graph = g
	}
	var room atomic.Int64
	room.Store(g.keepingShare())
	count := int(g.members.count)
	found := make([][]piece, (count+pieceMembers-1)/pieceMembers)
	meter := progress.Start(g.resources.Progress, "reading the graph", count)
	err := parallel.Ranges(ctx, len(readers), count, pieceMembers, func(worker, from, to int) error {
		defer meter.Add(to - from)
		for first := uint32(from); first < uint32(to) && ctx.Err() == nil; {
			p, err := g.surveyPiece(&readers[worker], interval{first, uint32(to)}, limit, &room)
			if err != nil {
				return err
			}
			found[from/pieceMembers], first = append(found[from/pieceMembers], p), p.members.end
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	g.pieces = slices.Concat(found...)
	lightest, heaviest := float32(math.MaxFloat32), float32(0)
	for _, p := range g.pieces {
		g.arcs, lightest, heaviest = g.arcs+int64(p.arcs), min(lightest, p.lightest), max(heaviest, p.heaviest)
	}
	if lightest >= heaviest {
		g.evenWeight = lightest
	}
	if g.arcs > 0 && g.selection.readsProperty() && !slices.ContainsFunc(readers, func(r reader) bool { return r.sawWeight }) {
		return refusal.Errorf("no selected edge has the property %q", g.selection.Weight)
	}
	return nil
}

// surveyPiece reads a piece that starts with the given members. It keeps it if there is room, and otherwise spills it.
func (g *Graph) surveyPiece(r *reader, members interval, limit int, room *atomic.Int64) (p piece, err error) {
	defer r.done()
	if members.end, err = r.read(members.first, members.end, limit); err != nil {
		return piece{}, err
	}
	b := r.block
	p = piece{members: members, vertices: interval{g.firstVertex(members.first), g.firstVertex(members.end)}, arcs: len(b.targets)}
	copy(g.degrees[p.vertices.first:], r.degrees)
	if p.lightest, p.heaviest = b.weightRange(); p.even() {
		b.weights = nil
	}
	if room.Add(-b.bytes()) >= 0 {
		p.kept = new(b.clone())
		return p, nil
	}
	return p, g.spill(&p, b)
}

func (p *piece) even() bool { return p.lightest >= p.heaviest }

func (g *Graph) spill(p *piece, b block) (err error) {
	if p.even() {
		b.weights = nil
	}
	p.spilt, err = g.scratch.store(b.columns())
	return err
}

// spillKept moves to disk the pieces that are kept in memory.
func (g *Graph) spillKept() error {
	for i := range g.pieces {
		if p := &g.pieces[i]; p.kept != nil {
			if err := g.spill(p, *p.kept); err != nil {
				return err
			}
			p.kept = nil
		}
	}
	return nil
}

// load fills a block with the arcs of a piece, after skipping some. It reads the snapshot only as a last resort.
func (g *Graph) load(into block, p *piece, skipped int, r *reader) error {
	if len(into.targets) == 0 {
		return nil
	}
	if p.even() {
		for i := range into.weights {
			into.weights[i] = p.lightest
		}
		into.weights = nil
	}
	if p.kept == nil && p.spilt != nil {
		return g.scratch.fetch(into.columns(), p.spilt, 4*skipped, 8*skipped, 4*skipped)
	}
	if p.kept == nil {
		r.graph = g
		defer r.done()
		if _, err := r.read(p.members.first, p.members.end, math.MaxInt32); err != nil {
			return err
		}
	}
	from := cmp.Or(p.kept, &r.block).slice(skipped, len(into.targets))
	copy(into.targets, from.targets)
	copy(into.times, from.times)
	copy(into.weights, from.weights)
	return nil
}

// pieceOf returns the number of the piece that has a vertex.
func (g *Graph) pieceOf(vertex uint32) int {
	return sort.Search(len(g.pieces), func(i int) bool { return vertex < g.pieces[i].vertices.end })
}

// arcsOf returns the sum of some vertices' degrees.
func (g *Graph) arcsOf(first, end uint32) (arcs int) {
	for _, degree := range g.degrees[first:end] {
		arcs += int(degree)
	}
	return arcs
}
