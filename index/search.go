package index

import (
	"cmp"
	"context"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
)

// A search is one query's way through an index. It is reused, for its buffers.
type search struct {
	*Vectors
	beam
	query  Query
	scorer scorer
	point  code
	best   ranking
	// limit is the gap that a node must beat to enter best.
	limit float32
	// doubt is the share of the codes' slack that is allowed for. Rounding errors point every which way, so in many
	// dimensions they hardly line up with the difference of two points.
	doubt float32
	// tie is, in a trial, the last code that was scored in vain. One with the very same stats is taken for a copy:
	// trials do not care which of equal vectors they find, and there may be millions.
	tie codeStats

	block           block
	slots, matching []uint32
	queue           []ranked
	among           []uint64
}

func (v *Vectors) newSearch() *search {
	s, reused := v.base.walkers.Get().(*search)
	if !reused {
		s = &search{doubt: min(1, 4/float32(math.Sqrt(float64(v.info.Dim))))}
	}
	s.Vectors, s.source = v, &v.stored
	return s
}

func (s *search) release() {
	pool := &s.base.walkers
	s.Vectors, s.source, s.query, s.scorer = nil, nil, Query{}, scorer{}
	pool.Put(s)
}

func (s *search) begin(q Query) {
	s.query, s.scorer = q, newScorer(s.info.Metric, q.Vector)
	s.point = s.encode(&s.base.space, q.Vector, true)
	s.reset()
}

func (s *search) home() home {
	if s.query.home == (home{}) {
		s.query.home = s.base.tree.homeOf(&s.ruler, s.point)
	}
	return s.query.home
}

func (s *search) reset() {
	s.best, s.limit, s.tie = ranking{s.query.K, s.best.kept[:0]}, float32(math.Inf(1)), codeStats{}
}

func (s *search) run(ctx context.Context, q Query) ([]Match, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.begin(q)
	if err := cmp.Or(s.searchBase(ctx), s.searchChanges()); err != nil {
		return nil, err
	}
	return s.best.matches(s.info.Metric), nil
}

// searchBase walks the graph if enough of it matches for that to be quicker than scanning the matches, and scans if
// not, or if the matches turn out to lie elsewhere.
func (s *search) searchBase(ctx context.Context) error {
	b := s.base
	matches := b.Count
	if s.query.Among != nil {
		matches = min(matches, int(s.query.Among.GetCardinality()))
	}
	if matches == 0 {
		return nil
	}
	thinning := float64(b.Count) / float64(matches)
	worthWalking := func(effort float64) bool {
		return effort > 0 && (float64(s.query.K)+effort)*thinning < min(float64(matches)/scansPerStep, maxBeam)
	}
	for effort, first := s.effort(), true; worthWalking(effort); first = false {
		enough, err := s.walkGraph(effort, thinning, noSlot)
		if err != nil {
			return err
		}
		again := false
		if first && !s.query.Foreign && len(s.nearest) > 1 {
			effort, again = s.reconsider(thinning)
		}
		if enough && !again {
			return nil
		}
		if s.reset(); !enough {
			break
		}
	}
	return s.scan(ctx, matches)
}

// reconsider judges by a first walk how far the query lies from the vectors, and says whether that calls for another.
func (s *search) reconsider(thinning float64) (effort float64, again bool) {
	b := s.base
	nearest := gapOf(s.nearest[0])
	indexed := nearest <= s.blur || s.query.excludes(b.nodes[slotOf(s.nearest[0])]) // The query is itself in the index.
	if indexed {
		nearest = gapOf(s.nearest[1])
	}
	// A walk that has found the query itself is among its links, so it need not look as widely as for a foreign one.
	wide := 8 * max(b.Effort, 2)
	foreign := cmp.Or(b.ForeignEffort, min(wide, maxEffort))
	if indexed {
		foreign = min(foreign, 2*wide)
	}
	if gapOf(s.nearest[min(trialK, len(s.nearest))-1]) > b.Horizon {
		if s.query.Foreign = !indexed || thinning > 2; s.query.Foreign {
			return s.effort(), true
		}
		return float64(max(foreign, wide)) * cmp.Or(s.query.Effort, 1), true
	}
	if nearest <= b.Inside {
		return 0, false
	}
	growth := math.Pow(float64(foreign)/float64(b.Effort), float64(min(1, (nearest-b.Inside)/(b.Outside-b.Inside))))
	growth = 1 + (growth-1)/thinning // A filter has widened the walk already.
	k := float64(s.query.K)
	return s.effort() * growth, k+s.effort()*growth > 1.5*(k+s.effort()) // A beam that is hardly wider would find the same.
}

// effort is 0 if the query must be answered by a whole scan.
func (s *search) effort() float64 {
	effort := s.base.Effort
	if s.query.Foreign {
		// The trials cannot show every way of being foreign, so this leaves a margin even where they were easy.
		if effort = s.base.ForeignEffort; effort > 0 {
			effort = max(effort, 4*s.base.Effort, 8)
		}
	}
	return float64(effort) * cmp.Or(s.query.Effort, 1)
}

const (
	// scansPerStep is about how many codes a scan measures in the time of one step over the graph.
	scansPerStep = 50
	// maxBeam bounds a walk, whose sorted list costs the square of its length.
	maxBeam   = 2048
	maxEffort = maxBeam / 4
)

// walkGraph reports whether it met enough matching nodes to be trusted. One in thinning is expected to match. It
// never meets the slot hidden.
func (s *search) walkGraph(effort, thinning float64, hidden uint32) (enough bool, err error) {
	b, k := s.base, s.query.K
	room := float64(min(len(s.query.Except), 4*k))
	if thinning > 1 {
		room += 2 * math.Sqrt(float64(k)) * (1 - 1/thinning) // The count of matches varies by chance.
	}
	kth, least := int((float64(k)+room)*thinning), int((float64(k)+room+effort)*thinning)
	s.start(b.Count, breadth{
		k: kth, least: least, most: 4 * least, cells: 4 + int(effort),
		reach: 1 + float32(effort)/100, blur: 2 * float32(b.Dim) * s.point.scale * s.point.scale,
	})
	if hidden != noSlot {
		s.seen[hidden] = s.walk
	}
	if err := s.explore(b, s.point, s.home(), nil); err != nil {
		return false, err
	}
	return s.scoreNearest()
}

// scoreNearest ranks the slots in the beam.
func (s *search) scoreNearest() (enough bool, err error) {
	b := s.base
	s.slots = s.slots[:0]
	for _, item := range s.nearest {
		s.slots = append(s.slots, slotOf(item))
	}
	b.vectors.prefetch(s.slots[:min(s.query.K+2, len(s.slots))])
	codes, rows, err := s.codesOf(b, s.slots)
	if err != nil {
		return false, err
	}
	for i, slot := range s.slots {
		if s.mightBeat(gapOf(s.nearest[i]), codes.slack(rows[i])) && (s.query.Among == nil || s.query.Among.Contains(b.nodes[slot])) {
			if _, err := s.scoreSlot(slot); err != nil {
				return false, err
			}
		}
	}
	return s.best.full(), nil
}

// mightBeat reports whether a point whose code has this gap and slack might truly be within the limit.
func (s *search) mightBeat(gap, slack float32) bool {
	slack += s.point.slack
	excess, margin := gap-s.limit-slack*slack, 2*s.doubt*slack
	return !(excess > 0 && excess*excess > margin*margin*gap)
}

// scoreSlot offers a slot that is in Among, and reports whether it was kept.
func (s *search) scoreSlot(slot uint32) (bool, error) {
	node := s.base.nodes[slot]
	if s.changed(node) || s.query.excludes(node) {
		return false, nil
	}
	vector, err := s.vectorAt(slot)
	return err == nil && s.offer(node, vector), err
}

func (s *search) offer(node uint32, vector []float32) bool {
	kept := s.best.offer(node, s.scorer.closeness(vector))
	if kept && s.best.full() {
		s.limit = s.base.gapOf(s.best.kept[0].Score, s.scorer)
	}
	return kept
}

// searchChanges offers the nodes that have changed since the base was built.
func (s *search) searchChanges() error {
	d, dim := s.delta, s.info.Dim
	allowed := func(node uint32) bool {
		return (s.query.Among == nil || s.query.Among.Contains(node)) && !s.query.excludes(node)
	}
	for first := 0; first < len(d.nodes); first += scanBlock {
		rows := s.consecutive(uint32(first), uint32(min(first+scanBlock, len(d.nodes))))
		for i, gap := range s.measure(s.point, &d.rows.codes, rows) {
			if row := first + i; s.mightBeat(gap, d.rows.codes.slack(uint32(row))) && d.live[row] {
				if node := d.nodes[row]; allowed(node) && !s.direct.Contains(node) {
					s.offer(node, d.rows.vectors[row*dim:][:dim])
				}
			}
		}
	}
	if s.direct.IsEmpty() {
		return nil
	}
	return s.snapshot.ScanVectors(s.property, roaring.And(s.direct, s.snapshot.VectorSet(s.property)), func(node uint32, vector []float32) error {
		if allowed(node) {
			s.offer(node, vector)
		}
		return nil
	})
}
