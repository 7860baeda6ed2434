package index

import (
	"context"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/parallel"
)

// A part is linked together with guests: the slots of other parts that lie nearest to its border. Its own slots keep
// their links, some of which lead to guests, and so the parts become one graph. There is a guest for guestShare slots.
const guestShare = 3

// A border names the other part that a slot is nearest to, and says by how much that is farther than its own.
type border struct{ part, margin uint16 }

func (s *spill) linkParts(ctx context.Context) error {
	borders, err := s.findBorders(ctx)
	for i := 0; i < len(s.parts) && err == nil; i++ {
		p := s.parts[i]
		size := int(p.end - p.first)
		slots := appendRange(make([]uint32, 0, size+size/guestShare), p.first, p.end)
		err = s.linkPart(ctx, appendGuests(slots, borders, uint16(i), size/guestShare), size)
	}
	return err
}

func (s *spill) findBorders(ctx context.Context) ([]border, error) {
	var regions []uint32
	var partOf []uint32
	for i, p := range s.parts {
		regions, partOf = append(regions, p.regions...), append(partOf, slices.Repeat([]uint32{uint32(i)}, len(p.regions))...)
	}
	borders, rulers := make([]border, s.Count), make([]ruler, s.threads)
	for own, p := range s.parts {
		size := int(p.end - p.first)
		if err := s.codeFile.read(s.codeRoom.columns(), p.first, size); err != nil {
			return nil, err
		}
		err := parallel.Ranges(ctx, s.threads, size, 1024, func(worker, from, to int) error {
			for row := uint32(from); row < uint32(to); row++ {
				inside, outside := ^ranked(0), ^ranked(0)
				for i, gap := range rulers[worker].measure(s.codeRoom.at(row), &s.tree.centroids, regions) {
					if partOf[i] == uint32(own) {
						inside = min(inside, rank(gap, 0))
					} else {
						outside = min(outside, rank(gap, partOf[i]))
					}
				}
				margin := max(0, gapOf(outside)-gapOf(inside)) / max(gapOf(inside), 1e-30)
				borders[p.first+row] = border{uint16(outside), uint16(math.Float32bits(margin) >> 15)}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return borders, nil
}

// appendGuests adds, in ascending order, at most count slots that have the least margins to a part.
func appendGuests(slots []uint32, borders []border, part uint16, count int) []uint32 {
	withMargin := make([]int32, 1<<16)
	for _, b := range borders {
		if b.part == part {
			withMargin[b.margin]++
		}
	}
	for margin, found := range withMargin {
		withMargin[margin] = min(found, int32(count))
		count -= int(withMargin[margin])
	}
	for slot, b := range borders {
		if b.part == part && withMargin[b.margin] > 0 {
			withMargin[b.margin]--
			slots = append(slots, uint32(slot))
		}
	}
	return slots
}

// linkPart links slots, and stores the links of the first own, which are consecutive.
func (s *spill) linkPart(ctx context.Context, slots []uint32, own int) error {
	points := s.codeRoom.head(len(slots))
	if err := s.copyCodes(nil, slots, &points); err != nil {
		return err
	}
	local := &base{baseHeader: baseHeader{Dim: s.Dim}}
	rows, err := local.plant(ctx, s.threads, points)
	if err != nil {
		return err
	}
	advance := func(done int) { s.meter.Add(done * own / len(slots) * linkingSteps) }
	if err := local.link(ctx, s.threads, s.roomForLinks(), advance); err != nil {
		return err
	}
	for i, target := range local.links {
		local.links[i] = slots[rows[target]]
	}
	localOf := make([]uint32, len(rows))
	for slot, row := range rows {
		localOf[row] = uint32(slot)
	}
	const writeSlots = 4096
	var links []uint32
	for from := 0; from < own && err == nil; from += writeSlots {
		links = links[:0]
		for row := from; row < min(from+writeSlots, own); row++ {
			list := local.linksOf(localOf[row])
			linkBeside(list, slots[row], s.Count)
			links = append(links, list[:]...)
		}
		err = s.linkFile.write(linkColumns(links), 0, slots[from], len(links)/degree)
	}
	return err
}
