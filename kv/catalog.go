package kv

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// The catalog is what a database knows about its contents. It changes rarely, and is stored as one JSON record.
type catalog struct {
	Labels  names                  `json:"labels"`
	Types   names                  `json:"types"`
	Keys    names                  `json:"keys"`
	Columns map[string]column      `json:"columns"`
	Indexes map[string]indexRecord `json:"indexes"`
}

// A column is a vector property. Its vectors fill a space of their own, so that one range deletion drops them.
type column struct {
	VectorInfo
	Space uint32 `json:"space"`
	// EdgeWrites is the counter of that name when training began.
	EdgeWrites uint64 `json:"edge_writes,omitempty"`
}

type indexRecord struct {
	Space  uint32 `json:"space"`
	Header []byte `json:"header"`
}

func newCatalog() *catalog {
	return &catalog{Columns: map[string]column{}, Indexes: map[string]indexRecord{}}
}

func (c *catalog) clone() *catalog {
	return &catalog{c.Labels.clone(), c.Types.clone(), c.Keys.clone(), maps.Clone(c.Columns), maps.Clone(c.Indexes)}
}

// spaces lists the spaces in use.
func (c *catalog) spaces() (spaces []uint32) {
	for _, column := range c.Columns {
		spaces = append(spaces, column.Space)
	}
	for _, index := range c.Indexes {
		spaces = append(spaces, index.Space)
	}
	return spaces
}

// names numbers labels, edge types or property names in the order of their first use.
type names struct {
	list    []string
	numbers map[string]uint16
}

func (n *names) clone() names { return names{slices.Clone(n.list), maps.Clone(n.numbers)} }

func (n *names) add(name string) uint16 {
	if n.numbers == nil {
		n.numbers = map[string]uint16{}
	}
	name, number := strings.Clone(name), uint16(len(n.list))
	n.list, n.numbers[name] = append(n.list, name), number
	return number
}

func (n *names) MarshalJSON() ([]byte, error) { return json.Marshal(n.list) }

func (n *names) UnmarshalJSON(encoded []byte) error {
	var list []string
	err := json.Unmarshal(encoded, &list)
	for _, name := range list {
		n.add(name)
	}
	return err
}

// counters is the record that every write changes.
type counters struct {
	version    uint64
	nextNode   uint32
	nextSerial uint64
	edgeWrites uint64 // edges added, changed or removed, ever
	edges      tally  // by edge type
	holders    tally  // nodes that have an ordinary property, by its key
}

// A tally is a count for each numbered name.
type tally []int64

func (t tally) of(name uint16) int64 {
	if int(name) < len(t) {
		return t[name]
	}
	return 0
}

func (t *tally) add(name uint16, count int64) {
	for int(name) >= len(*t) {
		*t = append(*t, 0)
	}
	(*t)[name] += count
}

func (c counters) clone() counters {
	c.edges, c.holders = slices.Clone(c.edges), slices.Clone(c.holders)
	return c
}

func (c counters) encode() (encoded []byte) {
	for _, number := range []uint64{c.version, uint64(c.nextNode), c.nextSerial, c.edgeWrites} {
		encoded = binary.AppendUvarint(encoded, number)
	}
	for _, counts := range []tally{c.edges, c.holders} {
		encoded = binary.AppendUvarint(encoded, uint64(len(counts)))
		for _, count := range counts {
			encoded = binary.AppendUvarint(encoded, uint64(count))
		}
	}
	return encoded
}

func (c *counters) decode(encoded []byte) error {
	d := decoder{rest: encoded}
	c.version, c.nextNode, c.nextSerial, c.edgeWrites = d.uvarint(), uint32(d.uvarint()), d.uvarint(), d.uvarint()
	for _, counts := range []*tally{&c.edges, &c.holders} {
		for range d.count() {
			*counts = append(*counts, int64(d.uvarint()))
		}
	}
	return d.finish("counters")
}
