package index

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/cairn/cairn/internal/parallel"
)

// A part is linked together with guests: slots of other parts that have one of its cells among their nearest. Hosts keep
// their links to guests, and a guest takes home its nearest links to hosts, so the parts become one graph. With links
// in one direction only, and guests chosen by the regions alone, DeepWalk vectors needed ten times the effort.
const (
	// guestShare is how many hosts there are for each guest.
	guestShare = 3
	guestLinks = 8
	// borderCells is how many of a slot's nearest cells are looked at for other parts.
	borderCells = 12
)

// A border names another part that a slot is near. The less its margin, the nearer that is, compared with its own.
type border struct{ part, margin uint16 }

const noPart = math.MaxUint16

// borders are those of one slot.
type borders [2]border

func (s *spill) linkParts(ctx context.Context) error {
	all := make([]borders, s.Count)
	s.roomForLinks()
	for _, p := range s.parts {
		if err := s.preparePart(ctx, p, all[p.first:p.end]); err != nil {
			return err
		}
	}
	for i, p := range s.parts {
		guests := min(s.capacity-p.size(), p.size()/guestShare)
		slots := appendRange(make([]uint32, 0, p.size()+guests), p.first, p.end)
		if err := s.linkPart(ctx, p, appendGuests(slots, all, uint16(i), guests)); err != nil {
			return err
		}
	}
	return nil
}

// preparePart finds the borders of a part's slots, and stores them as yet unlinked.
func (s *spill) preparePart(ctx context.Context, p part, found []borders) error {
	if err := s.codeFile.read(s.codeRoom.columns(), p.first, p.size()); err != nil {
		return err
	}
	err := parallel.Ranges(ctx, s.threads, p.size(), 1024, func(_, from, to int) error {
		var r ruler
		var cells []ranked
		for row := from; row < to; row++ {
			cells = s.tree.descend(&r, s.codeRoom.at(uint32(row)), borderCells, cells)
			found[row] = s.bordersOf(p.first+uint32(row), cells)
			fillLinks((*[degree]uint32)(s.linkRoom[row*degree:]), p.first+uint32(row), nil)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.linkFile.write(linkColumns(s.linkRoom), 0, p.first, p.size())
}

func (s *spill) partOf(slot uint32) uint16 {
	return uint16(sort.Search(len(s.parts)-1, func(i int) bool { return slot < s.parts[i].end }))
}

// bordersOf takes a slot's nearest cells, in order.
func (s *spill) bordersOf(slot uint32, cells []ranked) borders {
	partOfCell := func(cell ranked) uint16 {
		first, _ := s.tree.slots(uint32(cell))
		return s.partOf(first)
	}
	own, ownGap := s.partOf(slot), float32(farthest)
	if i := slices.IndexFunc(cells, func(cell ranked) bool { return partOfCell(cell) == own }); i >= 0 {
		ownGap = max(gapOf(cells[i]), 1e-30)
	}
	found, count := borders{{part: noPart}, {part: noPart}}, 0
	for i := 0; i < len(cells) && count < len(found); i++ {
		if part := partOfCell(cells[i]); part != own && part != found[0].part {
			found[count] = border{part, uint16(math.Float32bits(gapOf(cells[i])/ownGap) >> 15)}
			count++
		}
	}
	return found
}

// appendGuests adds, in ascending order, at most count slots that have the least margins to a part.
func appendGuests(slots []uint32, all []borders, part uint16, count int) []uint32 {
	eachBorder := func(visit func(slot uint32, margin uint16)) {
		for slot := range all {
			for _, b := range all[slot] {
				if b.part == part {
					visit(uint32(slot), b.margin)
				}
			}
		}
	}
	withMargin := make([]int32, 1<<16)
	eachBorder(func(_ uint32, margin uint16) { withMargin[margin]++ })
	for margin, found := range withMargin {
		withMargin[margin] = min(found, int32(count))
		count -= int(withMargin[margin])
	}
	eachBorder(func(slot uint32, margin uint16) {
		if withMargin[margin] > 0 {
			withMargin[margin]--
			slots = append(slots, slot)
		}
	})
	return slots
}

// linkPart links slots, which are those of a part and then its guests.
func (s *spill) linkPart(ctx context.Context, p part, slots []uint32) error {
	points := s.codeRoom.head(len(slots))
	if err := s.copyCodes(nil, slots, &points); err != nil {
		return err
	}
	local := &base{baseHeader: baseHeader{Dim: s.Dim}}
	rows, err := local.plant(ctx, s.threads, points)
	if err != nil {
		return err
	}
	advance := func(done int) { s.meter.Add(done * p.size() / len(slots) * linkingSteps) }
	if err := local.link(ctx, s.threads, s.linkRoom, advance); err != nil {
		return err
	}
	for i, target := range local.links {
		local.links[i] = slots[rows[target]]
	}
	localOf := make([]uint32, len(rows))
	for slot, row := range rows {
		localOf[row] = uint32(slot)
	}
	return s.editLinks(slots, func(row int, stored *[degree]uint32) {
		slot := slots[row]
		home, away := usedLinks(local.linksOf(localOf[row]), slot), usedLinks(stored, slot)
		if row >= p.size() {
			home, away = away, slices.DeleteFunc(home, func(target uint32) bool { return target < p.first || target >= p.end })
			away = away[:min(len(away), guestLinks)]
		}
		joined := append(make([]uint32, 0, 2*degree), away...)
		for _, target := range home {
			if !slices.Contains(away, target) {
				joined = append(joined, target)
			}
		}
		fillLinks(stored, slot, joined)
		linkBeside(stored, slot, s.Count)
	})
}

// editLinks lets edit change the stored links of each of slots. Those that ascend closely share a read and a write.
func (s *spill) editLinks(slots []uint32, edit func(i int, links *[degree]uint32)) error {
	const window = 256
	links := make([]uint32, window*degree)
	for i := 0; i < len(slots); {
		first, end := slots[i], i+1
		for end < len(slots) && slots[end] > slots[end-1] && slots[end]-first < window {
			end++
		}
		count := int(slots[end-1]-first) + 1
		if err := s.linkFile.read(linkColumns(links), first, count); err != nil {
			return err
		}
		for ; i < end; i++ {
			edit(i, (*[degree]uint32)(links[(slots[i]-first)*degree:]))
		}
		if err := s.linkFile.write(linkColumns(links), 0, first, count); err != nil {
			return err
		}
	}
	return nil
}
