package index

import (
	"context"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/vec"
)

// Needs is about what building a vector index takes, in bytes. The vectors themselves are not counted.
type Needs struct {
	// Wanted builds it in one piece.
	Wanted int64
	// Least builds it in parts.
	Least int64
	// Scratch is the temporary disk of a build with less than Wanted.
	Scratch int64
	// Disk is the size of the finished index, at most.
	Disk int64
}

// VectorNeeds estimates the build of an index over count vectors.
func VectorNeeds(count, dim int) Needs {
	n, c := int64(count), costsOf(dim)
	liked := n * (c.linking() + nodeBytes)
	return Needs{
		Wanted:  liked,
		Least:   min(liked, n*c.resident()+max(leastPart, n/mostParts)*c.linking()),
		Scratch: n * (c.code + linkBytes),
		Disk:    n * (c.code + linkBytes + nodeBytes + c.tree),
	}
}

const (
	nodeBytes = 4
	linkBytes = 4 * degree

	leastPart = 4096
	mostParts = 64
	// A walk takes a byte for each slot. This many are allowed for over one part, and over a whole index.
	partWalks, wholeWalks = 16, 4
)

// costs are bytes for each slot.
type costs struct{ vector, code, tree int64 }

func costsOf(dim int) costs {
	code := int64(vec.NewCodes(0, dim).Stride) + 4*statsFloats
	// There is a branch for some twenty slots, and the tree's arrays are copied as they grow.
	return costs{vector: 4 * int64(dim), code: code, tree: (code + 4*branchFields + 4) / 10}
}

// linking is for the slots that are being linked. The last term is for their orders and the links back.
func (c costs) linking() int64 { return c.code + linkBytes + c.tree + partWalks + 32 }

// resident is for all slots, however little else is in memory: their tree, their nodes, and their borders or a map back from the nodes.
func (c costs) resident() int64 { return c.tree + 3*nodeBytes + wholeWalks }

func (w Work) fits(bytes int64) bool { return w.MemoryBytes == 0 || bytes <= w.MemoryBytes }

func (w Work) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if w.Reserve == nil {
		return func() {}, nil
	}
	if !w.fits(bytes) {
		bytes = w.MemoryBytes
	}
	return w.Reserve(ctx, bytes)
}

// capacity returns how many slots a build can hold at once.
func (w Work) capacity(count, dim int) (int, error) {
	needs, c := VectorNeeds(count, dim), costsOf(dim)
	switch {
	case count > maxSlots:
		return 0, refusal.Errorf("an index holds at most %d vectors", maxSlots)
	case w.fits(needs.Wanted):
		return count, nil
	case w.Scratch == nil:
		needs.Least = needs.Wanted
	}
	if w.MemoryBytes < needs.Least {
		return 0, refusal.Errorf("an index over %d vectors of %d dimensions needs %.1f MiB of memory, and the budget leaves it %.1f MiB",
			count, dim, mebibytes(needs.Least), mebibytes(w.MemoryBytes))
	}
	return int((w.MemoryBytes - int64(count)*c.resident()) / c.linking()), nil
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

// An allotment says for how many slots an open base holds codes and links, and whether it holds the exact vectors.
type allotment struct {
	codes, links int
	vectors      bool
}

// leastHeld is the slots that are held whatever the budget.
const leastHeld = 16 * pageSlots

// likedBytes holds everything.
func (h *baseHeader) likedBytes() int64 {
	c := costsOf(h.Dim)
	return int64(h.Count) * (c.resident() + c.code + h.linkBytes() + c.vector)
}

func (h *baseHeader) linkBytes() int64 {
	if h.Effort == 0 {
		return 0
	}
	return linkBytes
}

// allot serves codes first, since a walk measures some twenty for each list of links, and scores fewer vectors still.
func (h *baseHeader) allot(bytes int64) allotment {
	c, count := costsOf(h.Dim), int64(h.Count)
	left := bytes - count*c.resident()
	take := func(slotBytes int64) int {
		if slotBytes == 0 {
			return 0
		}
		slots := min(count, max(left/slotBytes, leastHeld))
		left -= slots * slotBytes
		return int(slots)
	}
	return allotment{codes: take(c.code), links: take(h.linkBytes()), vectors: bytes >= h.likedBytes()}
}
