package index

import (
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
)

const pageSlots = 64

// A column is an array with a row for each slot, as bytes.
type column struct {
	data     []byte
	rowBytes int
}

func (c column) rows(first, end int) []byte { return c.data[first*c.rowBytes : end*c.rowBytes] }

func (t *codeTable) columns() []column {
	return []column{{memory.Bytes(t.Data), t.Stride}, {memory.Bytes(t.stats), 4 * statsFloats}}
}

func linkColumns(links []uint32) []column { return []column{{memory.Bytes(links), linkBytes}} }

// A pageReader fills parts, one for each column, with a page.
type pageReader func(stored *kv.Index, number int, parts [][]byte) error

// A pager reads pages of slots into columns when they are first needed.
//
// If the columns have a row for every slot, a page stays, and is used in place without a lock. If not, pages take turns
// in frames, each page always in the same one, and rows are copied out under the frame's lock.
type pager struct {
	count    int
	columns  []column
	read     pageReader
	resident *residency // nil if pages take turns
	frames   []frame
}

type frame struct {
	sync.Mutex
	number int
	filled bool
}

func pagesFor(slots int) int { return (slots + pageSlots - 1) / pageSlots }

// newPager takes a nil read for columns that are already whole.
func newPager(count int, columns []column, read pageReader) *pager {
	p := &pager{count: count, columns: columns, read: read}
	switch rows := len(columns[0].data) / columns[0].rowBytes; {
	case read == nil:
		p.resident = newResidency(0)
	case rows >= count:
		p.resident = newResidency(pagesFor(count))
	default:
		p.frames = make([]frame, rows/pageSlots)
	}
	return p
}

func (p *pager) inPlace() bool  { return p.resident != nil }
func (p *pager) complete() bool { return p.inPlace() && p.resident.complete() }

// parts returns the memory of a page that lies at the given row.
func (p *pager) parts(number, row int) [][]byte {
	parts := make([][]byte, len(p.columns))
	for i, c := range p.columns {
		parts[i] = c.rows(row, row+min(pageSlots, p.count-number*pageSlots))
	}
	return parts
}

// load brings in a page of a pager that is in place.
func (p *pager) load(stored *kv.Index, number int) error {
	if p.resident.complete() || p.resident.has(number) {
		return nil
	}
	err := p.resident.fill(number, func() error { return p.read(stored, number, p.parts(number, number*pageSlots)) })
	if p.resident.complete() { // The system then gathers the pages in the background.
		for _, c := range p.columns {
			memory.Huge(c.data)
		}
	}
	return err
}

// visit tells use at which row a page lies, and keeps it there for as long.
func (p *pager) visit(stored *kv.Index, number int, use func(row int)) error {
	if p.inPlace() {
		err := p.load(stored, number)
		if err == nil {
			use(number * pageSlots)
		}
		return err
	}
	f, row := &p.frames[number%len(p.frames)], number%len(p.frames)*pageSlots
	f.Lock()
	defer f.Unlock()
	if !f.filled || f.number != number {
		err := p.read(stored, number, p.parts(number, row))
		if f.number, f.filled = number, err == nil; err != nil {
			return err
		}
	}
	use(row)
	return nil
}

// write puts each page in a record.
func (p *pager) write(put putFunc, name byte) (err error) {
	var value []byte
	for number := 0; number < pagesFor(p.count) && err == nil; number++ {
		value = value[:0]
		err = p.visit(nil, number, func(row int) {
			for _, part := range p.parts(number, row) {
				value = append(value, part...)
			}
		})
		if err == nil {
			err = put(recordKey(name, number), value)
		}
	}
	return err
}

// A reader is one goroutine's way to the codes and links of a base.
type reader struct {
	source *kv.Index // nil while the base is being built
	copies codeTable
	rows   []uint32
}

// codesOf returns a table with the codes of slots, and their rows in it. Both are valid until the next call.
func (r *reader) codesOf(b *base, slots []uint32) (*codeTable, []uint32, error) {
	if !b.codePages.inPlace() {
		if r.copies.len() < len(slots) {
			r.copies, r.rows = newCodeTable(len(slots)+scanBlock, b.Dim), appendRange(nil, 0, uint32(len(slots)+scanBlock))
		}
		return &r.copies, r.rows[:len(slots)], b.copyCodes(r.source, slots, &r.copies)
	}
	if !b.codePages.complete() {
		for _, slot := range slots {
			if err := b.codePages.load(r.source, int(slot/pageSlots)); err != nil {
				return nil, nil, err
			}
		}
	}
	return &b.codes, slots, nil
}

// copyCodes fills the first rows of a table with the codes of slots.
func (b *base) copyCodes(stored *kv.Index, slots []uint32, to *codeTable) (err error) {
	for i := 0; i < len(slots) && err == nil; {
		number := slots[i] / pageSlots
		err = b.codePages.visit(stored, int(number), func(row int) {
			for ; i < len(slots) && slots[i]/pageSlots == number; i++ {
				to.set(uint32(i), b.codes.at(uint32(row)+slots[i]%pageSlots))
			}
		})
	}
	return err
}

func (r *reader) copyLinks(b *base, slot uint32, to *[degree]uint32) error {
	if b.linkPages.complete() {
		*to = *b.linksOf(slot)
		return nil
	}
	return b.linkPages.visit(r.source, int(slot/pageSlots), func(row int) { *to = *b.linksOf(uint32(row) + slot%pageSlots) })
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
