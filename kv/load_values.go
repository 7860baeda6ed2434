package kv

import (
	"maps"
	"slices"
)

// nodeValues finds the latest value that a load has for each node: its record, or one of its vectors. The values lie
// in a spill, so a node costs some ten bytes of memory however much it holds. An empty value is a removal.
type nodeValues struct {
	groups map[uint32]*[groupNodes]int64 // for each node, where its value starts, or 0
	count  int
}

const (
	groupNodes = 16
	groupBytes = 8*groupNodes + 32
	sizeBytes  = 4 // before each value
)

func newNodeValues() *nodeValues { return &nodeValues{groups: map[uint32]*[groupNodes]int64{}} }

func (l *Loader) putValue(into *nodeValues, node uint32, value []byte) error {
	group := into.groups[node/groupNodes]
	if group == nil {
		if err := l.hold(groupBytes); err != nil {
			return err
		}
		group = new([groupNodes]int64)
		into.groups[node/groupNodes] = group
	}
	if group[node%groupNodes] == 0 {
		into.count++
	}
	var size [sizeBytes]byte
	l.values.append(littleEndian.AppendUint32(size[:0], uint32(len(value))))
	group[node%groupNodes] = l.values.size()
	l.values.append(value)
	return l.values.err
}

// find returns 0 if the load has no value for the node.
func (v *nodeValues) find(node uint32) (at int64) {
	if group := v.groups[node/groupNodes]; group != nil {
		return group[node%groupNodes]
	}
	return 0
}

func (v *nodeValues) sortedGroups() []uint32 { return slices.Sorted(maps.Keys(v.groups)) }

// write stores the values of some groups under prefix and their node.
func (v *nodeValues) write(to sink, from *spill, prefix []byte, groups []uint32) error {
	reader := valueReader{from: from, ahead: readAhead}
	for _, group := range groups {
		for i, at := range v.groups[group] {
			if at == 0 {
				continue
			}
			value, err := reader.value(at)
			if err == nil {
				err = setOrDelete(to, bigEndian.AppendUint32(prefix, group*groupNodes+uint32(i)), value)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// A valueReader reads ahead, since values mostly lie in the order of their nodes.
type valueReader struct {
	from   *spill
	ahead  int
	window []byte
	start  int64
}

const readAhead = 8 << 10

// value returns bytes that last until the next call.
func (r *valueReader) value(at int64) ([]byte, error) {
	size, err := r.bytes(at-sizeBytes, sizeBytes)
	if err != nil {
		return nil, err
	}
	return r.bytes(at, int(littleEndian.Uint32(size)))
}

func (r *valueReader) bytes(at int64, size int) (_ []byte, err error) {
	if at < r.start || at+int64(size) > r.start+int64(len(r.window)) {
		r.start = at
		if r.window, err = r.from.read(r.window, at, int(min(int64(max(size, r.ahead)), r.from.size()-at))); err != nil {
			return nil, err
		}
	}
	return r.window[at-r.start:][:size], nil
}
