package random

import "testing"

func TestTheLeastAndGreatestDrawsStayInRange(t *testing.T) {
	least, greatest := Stream(1<<64-0xA0761D6478BD642F), New(1)
	for next := greatest; next.Uint64()>>40 != 1<<24-1; { // All the bits that Float32 takes are set.
		greatest = next
	}
	var cells [5]Alias
	(&AliasBuilder{}).Build(cells[:], []float32{0, 0.7, 1e-30, 1, 0})
	for start, want := range map[Stream]uint32{least: 0, greatest: 6} {
		a, b, c, d := start, start, start, start
		number, _ := a.Below(7)
		if small, large, drawn := b.Float32(), c.Float64(), d.Draw(cells[:]); number != want || small >= 1 || large >= 1 || drawn < 1 || drawn > 3 {
			t.Errorf("the draws are %d, %v, %v and %d", number, small, large, drawn)
		}
	}
}
