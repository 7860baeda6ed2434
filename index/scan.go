package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/internal/vec"
)

const (
	scanBlock = 256
	// leastScan is how many matches a scan measures before it may stop. Up to this many, it is exact.
	leastScan = 8192
	// patience is how many times as far as its last find a scan goes before it stops.
	patience = 4
)

// scan measures the codes of the matches, of which there are about the given number.
func (s *search) scan(ctx context.Context, matches int) error {
	if s.query.Among == nil || matches > leastScan {
		if s.effort() == 0 { // For queries that the graph could not serve, the cells mean little too.
			return sweep(ctx, []*search{s})
		}
		return s.scanCells(ctx)
	}
	slots := s.base.slots()
	s.matching = slices.Grow(s.matching[:0], scanBlock)[:scanBlock]
	for nodes := s.query.Among.ManyIterator(); ; {
		block := s.matching[:nodes.NextMany(s.matching)]
		if len(block) == 0 {
			return nil
		}
		s.slots = s.slots[:0]
		for _, node := range block {
			if int(node) < len(slots) && slots[node] != noSlot {
				s.slots = append(s.slots, slots[node])
			}
		}
		if _, err := s.scanSlots(s.slots); err != nil {
			return err
		}
	}
}

// scanCells goes through the cells from the nearest on, until it has long found nothing better. It makes no assumption
// on where the matches lie.
func (s *search) scanCells(ctx context.Context) error {
	const together = 16
	cells := s.sortCells()
	s.densify()
	effort := cmp.Or(s.query.Effort, 1)
	least := max(effort*leastScan, (float64(s.query.K)+s.effort())*scansPerStep*4)
	for scanned, lastFind := 0, 0; len(cells) > 0; {
		if s.best.full() && float64(scanned) > max(least, (1+(patience-1)*effort)*float64(lastFind)) {
			return nil
		}
		for s.slots = s.slots[:0]; len(s.slots) < scanBlock && len(cells) > 0; cells = cells[min(together, len(cells)):] {
			s.addCells(cells[:min(together, len(cells))])
		}
		found, err := s.scanSlots(s.slots)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if scanned += len(s.slots); found {
			lastFind = scanned
		}
	}
	return nil
}

// sweep measures all matches for searches that have the same Among. It goes in the order of the slots, so each page is
// read once, and serves all the searches while it is in cache.
func sweep(ctx context.Context, searches []*search) error {
	lead := searches[0]
	b := lead.base
	lead.densify()
	start, _ := b.tree.slots(lead.home().cell) // Starting nearby tightens the limit early.
	count := uint32(b.Count)
	blocks := (count + scanBlock - 1) / scanBlock
	for i := range blocks {
		first := (i + start/scanBlock) % blocks * scanBlock
		lead.slots = lead.slots[:0]
		lead.addMatches(first, min(first+scanBlock, count))
		err := lead.fillBlock(lead.slots)
		for i := 0; i < len(searches) && err == nil; i++ {
			_, err = searches[i].offerBlock(&lead.block)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// densify copies Among into plain words, which are several times quicker to ask.
func (s *search) densify() {
	if s.among = s.among[:0]; s.query.Among != nil {
		s.among = append(s.among, make([]uint64, s.query.Among.DenseSize()+1)...)
		s.query.Among.WriteDenseTo(s.among)
	}
}

// addMatches appends to s.slots those from first up to end that are in Among.
func (s *search) addMatches(first, end uint32) {
	if s.query.Among == nil {
		s.slots = appendRange(s.slots, first, end)
		return
	}
	count, among, empty := len(s.slots), s.among, uint32(len(s.among)-1)
	slots := slices.Grow(s.slots, int(end-first))[:count+int(end-first)]
	for i, node := range s.base.nodes[first:end] {
		slots[count] = first + uint32(i)
		count += int(among[min(node/64, empty)] >> (node % 64) & 1)
	}
	s.slots = slots[:count]
}

// sortCells returns all cells from the nearest on. A scan for distant matches goes through most of them, which a heap
// would make its main cost, so this is a radix sort on the first sixteen bits of the gaps.
func (s *search) sortCells() []ranked {
	t := s.base.tree
	s.queue = slices.Grow(s.queue[:0], 2*len(t.cells))
	cells, spare := s.queue[:len(t.cells)], s.queue[len(t.cells):2*len(t.cells)]
	for i, gap := range s.measure(s.point, &t.centroids, t.cells) {
		cells[i] = rank(gap, t.cells[i])
	}
	for _, shift := range [...]uint{47, 55} { // A gap has no sign.
		var next [256]uint32
		for _, cell := range cells {
			next[uint8(cell>>shift)]++
		}
		sum := uint32(0)
		for digit, count := range next {
			next[digit], sum = sum, sum+count
		}
		for _, cell := range cells {
			spare[next[uint8(cell>>shift)]] = cell
			next[uint8(cell>>shift)]++
		}
		cells, spare = spare, cells
	}
	return cells
}

// addCells appends to s.slots the matches in cells.
func (s *search) addCells(cells []ranked) {
	const lineNodes = 16
	t := s.base.tree
	s.matching = s.matching[:0]
	for _, cell := range cells {
		first, end := t.slots(uint32(cell))
		s.matching = append(s.matching, first/lineNodes, (first+end)/2/lineNodes, end/lineNodes)
	}
	vec.Prefetch(memory.Bytes(s.base.nodes), lineNodes*nodeBytes, s.matching)
	for _, cell := range cells {
		s.addMatches(t.slots(uint32(cell)))
	}
}
