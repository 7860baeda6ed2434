package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/kv"
)

// A spill builds a base that does not fit in memory. The top of the tree is grown from a sample, and its cells, called
// regions, are gathered into parts that fit. The codes go to a file in the order of the regions. Then each part in turn
// grows the rest of its tree, and later its share of the graph. The result is an ordinary base.
type spill struct {
	*builder
	codeFile, linkFile columnFile
	parts              []part
}

// A part is consecutive regions.
type part struct {
	regions    []uint32
	first, end uint32 // slots
}

func (p part) size() int { return int(p.end - p.first) }

// A columnFile keeps columns for all slots in a stretch of a file, one column after the other.
type columnFile struct {
	file  *kv.ScratchFile
	start int64
	slots int
}

// move reads or writes count slots from first on, which lie in columns from row on.
func (f columnFile) move(transfer func([]byte, int64) (int, error), columns []column, row int, first uint32, count int) error {
	start := f.start
	for _, c := range columns {
		if _, err := transfer(c.rows(row, row+count), start+int64(first)*int64(c.rowBytes)); err != nil {
			return err
		}
		start += int64(f.slots) * int64(c.rowBytes)
	}
	return nil
}

func (f columnFile) read(into []column, first uint32, count int) error {
	return f.move(f.file.ReadAt, into, 0, first, count)
}

func (f columnFile) write(from []column, row int, first uint32, count int) error {
	return f.move(f.file.WriteAt, from, row, first, count)
}

// pager reads the file through the given columns.
func (f columnFile) pager(columns []column) *pager {
	return newPager(f.slots, columns, func(_ *kv.Index, number int, parts [][]byte) error {
		page := slices.Clone(columns)
		for i := range page {
			page[i].data = parts[i]
		}
		return f.read(page, uint32(number*pageSlots), len(parts[0])/page[0].rowBytes)
	})
}

func newSpill(b *builder, file *kv.ScratchFile) *spill {
	return &spill{builder: b, codeFile: columnFile{file, 0, b.Count}, linkFile: columnFile{file, int64(b.Count) * costsOf(b.Dim).code, b.Count}}
}

// partSize leaves room for guests.
func (s *spill) partSize() uint32 { return uint32(s.capacity - s.capacity/(guestShare+1)) }

func (s *spill) build(ctx context.Context) error {
	s.threads = min(s.threads, partWalks)
	if err := s.growTop(ctx); err != nil {
		return err
	}
	rows, err := s.sortRows(ctx)
	if err != nil {
		return err
	}
	if err := s.writeCodes(ctx, rows); err != nil {
		return err
	}
	s.formParts()
	for _, p := range s.parts {
		if err := s.growPart(ctx, p, rows[p.first:p.end]); err != nil {
			return err
		}
	}
	s.tree.listCells()
	s.nameSlots(rows)
	s.codes = newCodeTable(leastHeld, s.Dim)
	s.codePages = s.codeFile.pager(s.codes.columns())
	if worth, err := s.worthLinking(ctx); err != nil || !worth {
		return err
	}
	if err := s.linkParts(ctx); err != nil {
		return err
	}
	s.codes, s.links = s.codeRoom, s.linkRoom
	s.codePages, s.linkPages = s.codeFile.pager(s.codes.columns()), s.linkFile.pager(linkColumns(s.links))
	return s.calibrate(ctx, min(s.threads, wholeWalks), s.vectorAt)
}

// growTop grows the tree over a sample, until a cell stands for at most half a part.
func (s *spill) growTop(ctx context.Context) error {
	const mostSamples = 1 << 14
	sample, rulers := s.codeRoom.head(min(s.capacity, mostSamples)), make([]ruler, s.threads)
	err := parallel.For(ctx, s.threads, sample.len(), func(worker, i int) error {
		row := i * s.Count / sample.len()
		vector, err := s.source.Rows(row, row+1, new([]float32))
		if err == nil {
			sample.set(uint32(i), rulers[worker].encode(&s.space, vector, false))
		}
		return err
	})
	if err != nil {
		return err
	}
	s.tree = newTree(sample.len(), s.Dim)
	cellSize := max(maxCellSize, sample.len()*int(s.partSize())/s.Count/2)
	_, err = s.tree.grow(ctx, s.threads, []uint32{0}, uint32(cellSize), &sample, 0, s.Dim)
	return err
}

// regions lists the cells of the tree's top in the order of their slots.
func (s *spill) regions() []uint32 {
	s.tree.listCells()
	return slices.SortedStableFunc(slices.Values(s.tree.cells), func(a, b uint32) int {
		firstA, endA := s.tree.slots(a)
		firstB, endB := s.tree.slots(b)
		return cmp.Or(cmp.Compare(firstA, firstB), cmp.Compare(endA, endB))
	})
}

// sortRows gives the tree's branches their true slots. It returns each slot's row, and rows ascend within a region.
func (s *spill) sortRows(ctx context.Context) ([]uint32, error) {
	t, regionOf := s.tree, make([]uint32, s.Count)
	err := s.encodeRows(ctx, 0, s.Count, func(r *ruler, row int, c code) { regionOf[row] = t.homeOf(r, c).cell })
	if err != nil {
		return nil, err
	}
	next, slot := make([]uint32, t.centroids.len()), uint32(0)
	for _, region := range regionOf {
		next[region]++
	}
	for _, region := range s.regions() {
		t.setSlots(region, slot, slot+next[region])
		next[region], slot = slot, slot+next[region]
	}
	for branch := t.centroids.len() - 1; branch >= 0; branch-- { // Children come after their parent.
		if first, end := t.children(uint32(branch)); first < end {
			from, _ := t.slots(first)
			_, to := t.slots(end - 1)
			t.setSlots(uint32(branch), from, to)
		}
	}
	rows := make([]uint32, s.Count)
	for row, region := range regionOf {
		rows[next[region]] = uint32(row)
		next[region]++
	}
	return rows, nil
}

// writeCodes encodes as many rows at a time as there is room for, and adds to each region those that are its.
func (s *spill) writeCodes(ctx context.Context, rows []uint32) error {
	type stretch struct{ first, end uint32 }
	regions := s.regions()
	stretches, places := make([]stretch, len(regions)), make([]uint32, s.capacity)
	for from := 0; from < s.Count; from += s.capacity {
		to, place := min(from+s.capacity, s.Count), uint32(0)
		for i, region := range regions {
			first, end := s.tree.slots(region)
			first = max(first, stretches[i].end)
			slot := first
			for ; slot < end && int(rows[slot]) < to; slot, place = slot+1, place+1 {
				places[int(rows[slot])-from] = place
			}
			stretches[i] = stretch{first, slot}
		}
		err := s.encodeRows(ctx, from, to, func(_ *ruler, row int, c code) { s.codeRoom.set(places[row-from], c) })
		for i, row := 0, 0; i < len(stretches) && err == nil; i++ {
			count := int(stretches[i].end - stretches[i].first)
			err, row = s.codeFile.write(s.codeRoom.columns(), row, stretches[i].first, count), row+count
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *spill) formParts() {
	// A region of points that no centroid tells apart can have any size, so it is cut blindly.
	for _, region := range s.regions() {
		var pieces split
		for first, end := s.tree.slots(region); first < end; first += s.partSize() {
			pieces.centroids.add(s.tree.centroids.at(region))
			pieces.sizes = append(pieces.sizes, min(end-first, s.partSize()))
		}
		if len(pieces.sizes) > 1 {
			s.tree.addChildren(region, pieces)
		}
	}
	for _, region := range s.regions() {
		first, end := s.tree.slots(region)
		if first == end {
			continue
		}
		if len(s.parts) == 0 || end-s.parts[len(s.parts)-1].first > s.partSize() {
			s.parts = append(s.parts, part{first: first})
		}
		p := &s.parts[len(s.parts)-1]
		p.regions, p.end = append(p.regions, region), end
	}
}

// growPart grows the tree below a part's regions, and sorts its codes and rows to match.
func (s *spill) growPart(ctx context.Context, p part, rows []uint32) error {
	points := s.codeRoom.head(len(rows))
	if err := s.codeFile.read(points.columns(), p.first, len(rows)); err != nil {
		return err
	}
	order, err := s.tree.grow(ctx, s.threads, p.regions, maxCellSize, &points, p.first, s.Dim)
	if err != nil {
		return err
	}
	for i, from := range order {
		order[i] = rows[from]
	}
	copy(rows, order)
	s.meter.Add(len(rows) * sortingSteps)
	return s.codeFile.write(points.columns(), 0, p.first, len(rows))
}
