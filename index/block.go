package index

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
)

// A block is the codes of some slots that are in Among. Their stats lie side by side, so that each search that scans
// them finds its gaps with vector instructions.
type block struct {
	slots, rows     []uint32
	codes           *codeTable
	scales, squares []float32
	slack           float32 // the largest
}

func (s *search) fillBlock(slots []uint32) error {
	codes, rows, err := s.codesOf(s.base, slots)
	if err != nil {
		return err
	}
	codes.prefetch(rows)
	scales, squares := slices.Grow(s.block.scales[:0], len(rows))[:len(rows)], slices.Grow(s.block.squares[:0], len(rows))[:len(rows)]
	var slack uint32 // The bits of floats without a sign sort as they do.
	for i, row := range rows {
		stats := codes.stats[statsFloats*int(row):][:statsFloats]
		scales[i], squares[i], slack = stats[0], stats[1], max(slack, math.Float32bits(stats[2]))
	}
	s.block = block{slots, rows, codes, scales, squares, math.Float32frombits(slack)}
	return nil
}

// scanSlots offers slots that are in Among, and reports whether any was kept.
func (s *search) scanSlots(slots []uint32) (found bool, err error) {
	if err := s.fillBlock(slots); err != nil {
		return false, err
	}
	return s.offerBlock(&s.block)
}

func (s *search) offerBlock(b *block) (found bool, err error) {
	worthScoring := func(gap float32, i uint32) bool {
		return s.mightBeat(gap, b.codes.slack(b.rows[i])) && b.codes.at(b.rows[i]).codeStats != s.tie
	}
	gaps, widest := s.measureBlock(b), s.widestGap(b.slack)
	if len(gaps) == 0 || f32.Min(gaps) > widest {
		return false, nil
	}
	s.nearest = s.nearest[:0]
	for i, gap := range gaps {
		if !(gap > widest) && worthScoring(max(gap, 0), uint32(i)) {
			s.nearest = append(s.nearest, rank(max(gap, 0), uint32(i)))
		}
	}
	slices.Sort(s.nearest) // Scoring the nearest first tightens the limit before the others are looked at.
	for _, item := range s.nearest {
		if i := uint32(item); worthScoring(gapOf(item), i) {
			kept, err := s.scoreSlot(b.slots[i])
			if err != nil {
				return false, err
			}
			if found = found || kept; !kept && s.unstored != nil && !s.query.excludes(s.base.nodes[b.slots[i]]) {
				s.tie = b.codes.at(b.rows[i]).codeStats
			}
		}
	}
	return found, nil
}

// measureBlock is [ruler.measure], except that rounding can take a gap just below zero.
func (s *search) measureBlock(b *block) []float32 {
	gaps, dots := s.multiply(s.point, b.codes, b.rows)
	f32.Int32ToFloat32Scale(gaps, dots, -2*s.point.scale)
	f32.FMA(gaps, gaps, b.scales, b.squares)
	f32.AddScalar(gaps, gaps, s.point.square)
	return gaps
}

// widestGap is where [search.mightBeat] turns false, for the given slack or a smaller one.
func (s *search) widestGap(slack float32) float32 {
	both, doubt := float64(slack+s.point.slack), float64(s.doubt)
	root := doubt*both + math.Sqrt((1+doubt*doubt)*both*both+max(float64(s.limit), 0))
	return float32(root * root)
}
