package index

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
)

// A base is the part of a vector index that never changes. Its pages are read as searches first touch them, so that
// opening a large one costs little.
type base struct {
	baseHeader
	tree  *tree
	nodes []uint32 // by slot
	codes codeTable
	links []uint32

	slots   func() []uint32 // by node; noSlot for those it lacks
	pages   *residency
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
}

// The records of a base, in key order.
const (
	branchesRecord      = 'b'
	centerRecord        = 'c'
	centroidsRecord     = 'd'
	centroidStatsRecord = 'e'
	nodesRecord         = 'n'
	pageRecord          = 'p' // the codes, stats and links of pageSlots slots

	pageSlots = 64
	noSlot    = ^uint32(0)
)

func (b *base) pageCount() int { return (b.Count + pageSlots - 1) / pageSlots }

func (b *base) page(number int) [][]byte {
	first, end := number*pageSlots, min((number+1)*pageSlots, b.Count)
	parts := [][]byte{
		memory.Bytes(b.codes.Data[first*b.codes.Stride : end*b.codes.Stride]),
		memory.Bytes(b.codes.stats[first*statsFloats : end*statsFloats]),
	}
	if b.Effort > 0 {
		parts = append(parts, memory.Bytes(b.links[first*degree:end*degree]))
	}
	return parts
}

func (b *base) write(put putFunc) ([]byte, error) {
	err := cmp.Or(
		writeArray(put, branchesRecord, b.tree.branches),
		writeArray(put, centerRecord, b.center),
		writeArray(put, centroidsRecord, b.tree.centroids.Data),
		writeArray(put, centroidStatsRecord, b.tree.centroids.stats),
		writeArray(put, nodesRecord, b.nodes),
	)
	var value []byte
	for number := 0; number < b.pageCount() && err == nil; number++ {
		value = value[:0]
		for _, part := range b.page(number) {
			value = append(value, part...)
		}
		err = put(recordKey(pageRecord, number), value)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(b.baseHeader)
}

// openBase reads all but the pages. cacheBytes bounds the exact vectors that it keeps.
func openBase(stored kv.Index, info kv.VectorInfo, cacheBytes int64) (*base, error) {
	b := &base{baseHeader: baseHeader{space: fitSpace(info.Metric, kv.Vectors{Dim: info.Dim}), Dim: info.Dim}}
	if err := readHeader(stored, &b.baseHeader); err != nil {
		return nil, err
	}
	if b.Dim != info.Dim || b.Metric != info.Metric {
		return nil, damaged("it is for other vectors")
	}
	b.tree = &tree{centroids: newCodeTable(b.Branches, b.Dim), branches: make([]uint32, b.Branches*branchFields)}
	b.nodes, b.codes = make([]uint32, b.Count), newCodeTable(b.Count, b.Dim)
	b.pages, b.vectors = newResidency(b.pageCount()), newVectorCache(b.Count, b.Dim, cacheBytes)
	b.slots = sync.OnceValue(b.invertNodes)
	if b.Effort > 0 {
		b.links = memory.Aligned[uint32](b.Count * degree)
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

// load brings in the pages of slots.
func (b *base) load(stored kv.Index, slots []uint32) error {
	if b.pages.complete() {
		return nil
	}
	for _, slot := range slots {
		if number := int(slot / pageSlots); !b.pages.has(number) {
			if err := b.loadPage(stored, number); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *base) loadPage(stored kv.Index, number int) error {
	defer func() {
		if b.pages.complete() { // The system then gathers the pages in the background.
			memory.Huge(b.codes.Data)
			memory.Huge(b.links)
		}
	}()
	return b.pages.fill(number, func() error {
		if err := readRecord(stored, recordKey(pageRecord, number), b.page(number)...); err != nil || b.Effort == 0 {
			return err
		}
		// The kernels trust slots.
		if links := b.links[number*pageSlots*degree : min((number+1)*pageSlots, b.Count)*degree]; int(slices.Max(links)) >= b.Count {
			return damaged("page %d links to no slot", number)
		}
		return nil
	})
}

// A residency says which of many pieces are in memory. Each is written once, before it is marked.
type residency struct {
	marks   []atomic.Uint32
	missing atomic.Int64
	locks   [64]sync.Mutex
}

func newResidency(pieces int) *residency {
	r := &residency{marks: make([]atomic.Uint32, (pieces+31)/32)}
	r.missing.Store(int64(pieces))
	return r
}

func (r *residency) complete() bool     { return r.missing.Load() == 0 }
func (r *residency) has(piece int) bool { return r.marks[piece/32].Load()>>(piece%32)&1 != 0 }

// fill calls read unless the piece is there already.
func (r *residency) fill(piece int, read func() error) error {
	lock := &r.locks[piece%len(r.locks)]
	lock.Lock()
	defer lock.Unlock()
	if r.has(piece) {
		return nil
	}
	if err := read(); err != nil {
		return err
	}
	r.marks[piece/32].Or(1 << (piece % 32))
	r.missing.Add(-1)
	return nil
}
