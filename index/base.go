package index

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
)

// A base is the part of a vector index that never changes. Its pages are read as searches first touch them, so that
// opening a large one costs little.
type base struct {
	baseHeader
	tree  *tree
	nodes []uint32 // by slot

	// These have a row for each slot only if their pagers are in place.
	codes     codeTable
	links     []uint32
	codePages *pager
	linkPages *pager // nil without a graph

	slots   func() []uint32 // by node; noSlot for those it lacks
	vectors *vectorCache
	walkers sync.Pool
}

type baseHeader struct {
	space
	Dim      int `json:"dim"`
	Count    int `json:"count"`
	Branches int `json:"branches"`
	// Effort is how far a walk over the graph must look. It is 0 if there is no graph, because scanning is quicker.
	Effort int `json:"effort"`
	// ForeignEffort is the same for queries that are unlike the vectors. It is 0 if they need a scan.
	ForeignEffort int `json:"foreign_effort"`
	// Horizon is a gap to the tenth neighbour that hardly any of the vectors has. A query with a wider one is foreign.
	Horizon float32 `json:"horizon"`
	// Inside is a gap to the nearest neighbour that most vectors are within, and Outside one that most foreign queries
	// are beyond. Between them the effort rises from the one kind to the other.
	Inside  float32 `json:"inside"`
	Outside float32 `json:"outside"`
}

// The records of a base, in key order.
const (
	branchesRecord      = 'b'
	centerRecord        = 'c'
	centroidsRecord     = 'd'
	centroidStatsRecord = 'e'
	linksRecord         = 'l' // a page of links
	nodesRecord         = 'n'
	codesRecord         = 'p' // a page of codes, and then their stats
)

const noSlot = ^uint32(0)

func (b *base) write(put putFunc) ([]byte, error) {
	err := cmp.Or(
		writeArray(put, branchesRecord, b.tree.branches),
		writeArray(put, centerRecord, b.center),
		writeArray(put, centroidsRecord, b.tree.centroids.Data),
		writeArray(put, centroidStatsRecord, b.tree.centroids.stats),
	)
	if err == nil && b.Effort > 0 {
		err = b.linkPages.write(put, linksRecord)
	}
	if err == nil {
		err = cmp.Or(writeArray(put, nodesRecord, b.nodes), b.codePages.write(put, codesRecord))
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(b.baseHeader)
}

// openBase reads all but the pages. grant is told how much memory the base would like, and says how much it gets.
func openBase(stored kv.Index, info kv.VectorInfo, grant func(liked int64) int64) (*base, error) {
	b := &base{baseHeader: baseHeader{space: plainSpace(info.Metric, info.Dim), Dim: info.Dim}}
	if err := readHeader(stored, &b.baseHeader); err != nil {
		return nil, err
	}
	if b.Dim != info.Dim || b.Metric != info.Metric {
		return nil, damaged("it is for other vectors")
	}
	held := b.allot(grant(b.likedBytes()))
	b.tree = &tree{centroids: newCodeTable(b.Branches, b.Dim), branches: make([]uint32, b.Branches*branchFields)}
	b.nodes, b.codes = make([]uint32, b.Count), newCodeTable(held.codes, b.Dim)
	b.codePages, b.vectors = newPager(b.Count, b.codes.columns(), readCodes), newVectorCache(b.Count, b.Dim, held.vectors)
	b.slots = sync.OnceValue(b.invertNodes)
	if b.Effort > 0 {
		b.links = memory.Aligned[uint32](held.links * degree)
		b.linkPages = newPager(b.Count, linkColumns(b.links), b.readLinks)
	}
	if b.Branches == 0 {
		return b, nil
	}
	err := cmp.Or(
		readArray(stored, branchesRecord, b.tree.branches),
		readArray(stored, centerRecord, b.center),
		readArray(stored, centroidsRecord, b.tree.centroids.Data),
		readArray(stored, centroidStatsRecord, b.tree.centroids.stats),
		readArray(stored, nodesRecord, b.nodes),
	)
	b.tree.listCells()
	return b, err
}

func readCodes(stored *kv.Index, number int, parts [][]byte) error {
	return readRecord(*stored, recordKey(codesRecord, number), parts...)
}

func (b *base) readLinks(stored *kv.Index, number int, parts [][]byte) error {
	err := readRecord(*stored, recordKey(linksRecord, number), parts...)
	for links := parts[0]; err == nil && len(links) > 0; links = links[4:] {
		if int(binary.NativeEndian.Uint32(links)) >= b.Count { // The kernels trust slots.
			return damaged("page %d links to no slot", number)
		}
	}
	return err
}

func (b *base) invertNodes() []uint32 {
	if b.Count == 0 {
		return nil
	}
	slots := slices.Repeat([]uint32{noSlot}, int(slices.Max(b.nodes))+1)
	for slot, node := range b.nodes {
		slots[node] = uint32(slot)
	}
	return slots
}

func (b *base) slotOf(node uint32) uint32 {
	if slots := b.slots(); int(node) < len(slots) {
		return slots[node]
	}
	return noSlot
}
