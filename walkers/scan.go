package walkers

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/parallel"
)

// A Neighborhood is the distinct neighbours of a vertex, in ascending order. It must not be modified.
type Neighborhood struct {
	Vertices []uint32
	weights  []float32
	even     float32
}

// Weight returns the summed weight of the edges to Vertices[i].
func (n Neighborhood) Weight(i int) float32 {
	if n.weights == nil {
		return n.even
	}
	return n.weights[i]
}

// Scan passes every vertex and its neighbourhood to visit, from several goroutines at once. visit must not keep the
// neighbourhood. worker is below the number of threads, and lets it reuse buffers.
func (g *Graph) Scan(ctx context.Context, visit func(worker int, vertex uint32, neighbors Neighborhood)) error {
	scanners := make([]scanner, g.workers())
	return parallel.For(ctx, len(scanners), len(g.pieces), func(worker, number int) error {
		return scanners[worker].scan(g, &g.pieces[number], g.pieces[number].vertices, func(vertex uint32, neighbors Neighborhood) error {
			visit(worker, vertex, neighbors)
			return nil
		})
	})
}

// ScanRange is [Graph.Scan] for the vertices from first up to end, in order and on the caller's goroutine. It takes a
// few megabytes, and is safe to call from several goroutines at once.
func (g *Graph) ScanRange(ctx context.Context, first, end uint32, visit func(vertex uint32, neighbors Neighborhood) error) error {
	var s scanner
	for number := g.pieceOf(first); number < len(g.pieces) && g.pieces[number].vertices.first < end; number++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		p := &g.pieces[number]
		if err := s.scan(g, p, interval{max(first, p.vertices.first), min(end, p.vertices.end)}, visit); err != nil {
			return err
		}
	}
	return nil
}

// A scanner holds one goroutine's buffers.
type scanner struct {
	reader reader
	block  block
}

// scan visits some of the vertices of a piece.
func (s *scanner) scan(g *Graph, p *piece, vertices interval, visit func(uint32, Neighborhood) error) error {
	arcs, err := s.arcs(g, p, vertices)
	for vertex, start := vertices.first, 0; vertex < vertices.end && err == nil; vertex++ {
		own := arcs.slice(start, g.Degree(vertex))
		start += len(own.targets)
		err = visit(vertex, Neighborhood{own.targets, own.weights, p.lightest})
	}
	return err
}

func (s *scanner) arcs(g *Graph, p *piece, vertices interval) (block, error) {
	skipped, count := g.arcsOf(p.vertices.first, vertices.first), g.arcsOf(vertices.first, vertices.end)
	switch {
	case count == 0:
		return block{}, nil
	case p.kept != nil:
		return p.kept.slice(skipped, count), nil
	case g.cache.holdsAll():
		start, _ := spanOf(g.cache.spans[vertices.first])
		return g.cache.block.slice(int(start), count), nil
	}
	s.block.targets = slices.Grow(s.block.targets[:0], count)[:count]
	arcs := block{targets: s.block.targets}
	if !p.even() {
		s.block.weights = slices.Grow(s.block.weights[:0], count)[:count]
		arcs.weights = s.block.weights
	}
	return arcs, g.load(arcs, p, skipped, &s.reader)
}

// neighbors is for any vertex, and slow for those that the cache does not show.
func (g *Graph) neighbors(vertex uint32) (Neighborhood, error) {
	if _, count := spanOf(g.cache.span(vertex)); count == g.degrees[vertex] {
		return g.cached(vertex), nil
	}
	p := &g.pieces[g.pieceOf(vertex)]
	arcs, err := new(scanner).arcs(g, p, interval{vertex, vertex + 1})
	return Neighborhood{arcs.targets, arcs.weights, p.lightest}, err
}
