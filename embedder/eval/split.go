package eval

import (
	"cmp"
	"math/rand/v2"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/random"
	"github.com/cairn/cairn/internal/refusal"
)

// A Split says how nodes or edges are divided into those to learn from and those to test on. The zero value uses the
// property "split" if that marks anything as "test", and otherwise the task's usual random split.
type Split struct {
	// Property holds "train", "val" or "test".
	Property string
	// Train is the share to learn from, drawn at random.
	Train float64
	// ByTime learns from the earliest edges or hyperedges instead, and hides everything later.
	ByTime bool
	// Repeats is how many random splits to average over.
	Repeats int
}

const (
	defaultSplit = "split"
	maxRepeats   = 1000
)

// A part is one side of a given split.
type part uint8

const (
	unmarked part = iota
	trainPart
	validationPart
	testPart
)

func partOf(value any) part {
	text, _ := value.(string)
	return map[string]part{"train": trainPart, "val": validationPart, "valid": validationPart, "validation": validationPart, "test": testPart}[text]
}

// property returns the property in which to look for a given split, or "" if the split is to be made.
func (s Split) property() (string, error) {
	atRandom := s.Train != 0 || s.Repeats != 0
	switch {
	case !(s.Train >= 0 && s.Train < 1):
		return "", refusal.Errorf("the share to train on must be above 0 and below 1, not %v", s.Train)
	case s.Repeats < 0 || s.Repeats > maxRepeats:
		return "", refusal.Errorf("repeats must be from 1 to %d, not %d", maxRepeats, s.Repeats)
	case s.ByTime && (s.Property != "" || s.Repeats != 0):
		return "", refusal.Errorf("a split by time takes only a share to train on")
	case atRandom && s.Property != "":
		return "", refusal.Errorf("a split is either given by %q or random, with a share and repeats", s.Property)
	case atRandom || s.ByTime:
		return "", nil
	}
	return cmp.Or(s.Property, defaultSplit), nil
}

// shuffled divides the numbers below count at random. It fails if a side would be empty.
func (st *study) shuffled(count int, share float64, repeat int, what string) (train, test []int, err error) {
	cut := int(float64(count) * share)
	if cut == 0 || cut == count {
		return nil, nil, refusal.Errorf("%d %s are too few to train on %.4g%% and test on the rest", count, what, 100*share)
	}
	order := st.random(splitStream, repeat).Perm(count)
	return order[:cut], order[cut:], nil
}

func (st *study) random(purpose uint64, repeat int) *rand.Rand {
	return rand.New(new(random.New(st.Seed, purpose, uint64(repeat))))
}

// givenParts returns the part of each of nodes, or nil if the split is to be random.
func (st *study) givenParts(split Split, nodes *roaring.Bitmap) (map[uint32]part, error) {
	if split.ByTime {
		return nil, refusal.Errorf("nodes have no time to split by")
	}
	property, err := split.property()
	if property == "" {
		return nil, err
	}
	parts, tested := map[uint32]part{}, false
	err = st.snapshot.PropertyValues(property, nodes, func(node uint32, value any) error {
		parts[node] = partOf(value)
		tested = tested || parts[node] == testPart
		return nil
	})
	switch {
	case err != nil || tested:
		return parts, err
	case split.Property != "":
		return nil, refusal.Errorf("no node with a class has %q = \"test\"", property)
	}
	return nil, nil
}

// pick returns the values at some places.
func pick[T any](values []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}
