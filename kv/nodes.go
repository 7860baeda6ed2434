package kv

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/cockroachdb/pebble/v2"
)

// A Node is a vertex of the graph.
type Node struct {
	ID     string   // any text: "007" and "7" are two nodes
	Labels []string // read back in alphabetical order
	Props  Props
}

// Node returns the node with the given id, vectors included, or [ErrNoNode].
func (s *Snapshot) Node(id string) (Node, error) {
	node, err := s.Number(id)
	if err != nil {
		return Node{}, err
	}
	return s.NodeAt(node)
}

// NodeAt returns the node with the given number, vectors included, or [ErrNoNode].
func (s *Snapshot) NodeAt(number uint32) (node Node, err error) {
	if node.ID, err = s.ID(number); err != nil {
		return Node{}, err
	}
	stored, err := s.nodeRecord(number)
	if err != nil {
		return Node{}, err
	}
	node.Labels = s.labelNames(stored)
	if node.Props, err = stored.props(s.state.catalog); err != nil {
		return Node{}, err
	}
	for property, column := range s.state.catalog.Columns {
		if !s.state.set(spaceSet(column.Space)).Contains(number) {
			continue
		}
		if node.Props == nil {
			node.Props = Props{}
		}
		if node.Props[property], err = s.Vector(property, number); err != nil {
			return Node{}, err
		}
	}
	return node, nil
}

// Labels returns the labels of the node with the given number, in alphabetical order.
func (s *Snapshot) Labels(node uint32) ([]string, error) {
	const fewLabels = 32 // Asking that many sets in memory is quicker than one read.
	known := len(s.state.catalog.Labels.list)
	if known > fewLabels {
		stored, err := s.nodeRecord(node)
		return s.labelNames(stored), err
	}
	var stored record
	for label := range uint16(known) {
		if s.state.set(labelSet(label)).Contains(node) {
			stored.labels = append(stored.labels, label)
		}
	}
	return s.labelNames(stored), s.usable()
}

func (s *Snapshot) labelNames(stored record) (labels []string) {
	for _, label := range stored.labels {
		labels = append(labels, s.state.catalog.Labels.list[label])
	}
	slices.Sort(labels)
	return labels
}

// Nodes ranges over the nodes that have any of the given labels, or over all nodes if none is given, oldest first.
// It stops after the first error.
func (s *Snapshot) Nodes(labels ...string) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		for number := range roaring.Values(s.NodeSet(labels...)) {
			if node, err := s.NodeAt(number); !yield(node, err) || err != nil {
				return
			}
		}
	}
}

// NodeSet returns the numbers of the nodes that have any of the given labels, or of all nodes if none is given. The
// nodes that stand for hyperedges come only when [HyperedgeLabel] is asked for. The caller may modify the set.
func (s *Snapshot) NodeSet(labels ...string) *roaring.Bitmap {
	if len(labels) == 0 {
		return roaring.AndNot(s.state.set(liveSet), s.labelled(HyperedgeLabel))
	}
	nodes := s.labelled(labels[0]).Clone()
	for _, label := range labels[1:] {
		nodes.Or(s.labelled(label))
	}
	return nodes
}

func (s *Snapshot) labelled(name string) *roaring.Bitmap {
	if label, known := s.state.catalog.Labels.numbers[name]; known {
		return s.state.set(labelSet(label))
	}
	return noNodes
}

// Property returns one property of the node with the given number, or nil if it does not have it.
func (s *Snapshot) Property(node uint32, property string) (value any, err error) {
	if column, isVector := s.state.catalog.Columns[property]; isVector {
		if !s.state.set(spaceSet(column.Space)).Contains(node) {
			return nil, nil
		}
		return s.Vector(property, node)
	}
	if key, known := s.state.catalog.Keys.numbers[property]; known {
		_, err = s.get(numberedKey(recordPrefix, node), func(encoded []byte) error {
			value, err = s.decodeField(&record{}, encoded, key)
			return err
		})
	}
	return value, err
}

// PropertyValues passes to visit, in order, the value of an ordinary property at each of nodes that has it. For many
// nodes it is several times faster than [Snapshot.Property].
func (s *Snapshot) PropertyValues(property string, nodes *roaring.Bitmap, visit func(node uint32, value any) error) error {
	key, known := s.state.catalog.Keys.numbers[property]
	if !known {
		return s.usable()
	}
	var buffer record
	return s.scanNodes([]byte{recordPrefix}, nodes, func(node uint32, encoded []byte) error {
		value, err := s.decodeField(&buffer, encoded, key)
		if value == nil || err != nil {
			return err
		}
		return visit(node, value)
	})
}

func (s *Snapshot) decodeField(buffer *record, encoded []byte, key uint16) (any, error) {
	if err := buffer.decode(encoded, s.state.catalog); err != nil {
		return nil, err
	}
	return decodeValue(buffer.value(key))
}

// scanNodes visits the records whose keys are prefix and the number of one of nodes.
func (s *Snapshot) scanNodes(prefix []byte, nodes *roaring.Bitmap, visit func(node uint32, value []byte) error) error {
	return s.iterate(prefixSpan(prefix), func(records *pebble.Iterator) error {
		key, at := slices.Clone(prefix), int64(-2) // at is the node of the record that the iterator is on
		for node := range roaring.Values(nodes) {
			switch {
			case at == int64(node)-1:
				records.Next()
			case at < int64(node):
				key = bigEndian.AppendUint32(key[:len(prefix)], node)
				records.SeekGE(key)
			}
			if err := s.usable(); err != nil || !records.Valid() {
				return err
			}
			if len(records.Key()) != len(prefix)+4 {
				return corrupt("malformed key %q", records.Key())
			}
			if at = int64(bigEndian.Uint32(records.Key()[len(prefix):])); at == int64(node) {
				if err := visit(node, records.Value()); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s *Snapshot) nodeRecord(node uint32) (record, error) {
	return s.readRecord(numberedKey(recordPrefix, node))
}

func (s *Snapshot) readRecord(key []byte) (stored record, err error) {
	encoded, err := s.getCopy(key)
	if err == nil {
		err = stored.decode(encoded, s.state.catalog)
	}
	if err != nil {
		return record{}, err
	}
	return stored, nil
}

// A nodePatch is a checked Node, ready to be merged into a stored one.
type nodePatch struct {
	record
	vectors []namedVector
}

type namedVector struct {
	property string
	vector   []float32 // nil removes it
}

// compileNode checks everything that could make writing the node fail halfway.
func (c *change) compileNode(node Node) (patch nodePatch, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("node %.80q: %w", node.ID, err)
		}
	}()
	if err := checkName("the id", node.ID); err != nil {
		return nodePatch{}, err
	}
	ordinary := node.Props
	for property, value := range node.Props {
		vector, isVector := value.([]float32)
		if _, isColumn := c.catalog.Columns[property]; !isVector && !isColumn {
			continue
		}
		if !isVector && value != nil {
			return nodePatch{}, invalid("property %q holds vectors, so it takes a []float32 and not a %T", property, value)
		}
		if isVector {
			if err := c.checkColumnTakes(property, vector); err != nil {
				return nodePatch{}, err
			}
		}
		if patch.vectors == nil {
			ordinary = maps.Clone(ordinary)
		}
		delete(ordinary, property)
		patch.vectors = append(patch.vectors, namedVector{property, vector})
	}
	slices.SortFunc(patch.vectors, func(a, b namedVector) int { return strings.Compare(a.property, b.property) })
	if patch.fields, err = c.fields(ordinary, idProperty); err != nil {
		return nodePatch{}, err
	}
	for _, name := range node.Labels {
		label, err := c.number(labelNames, "the label", name)
		if err != nil {
			return nodePatch{}, err
		}
		patch.labels = append(patch.labels, label)
	}
	return patch, nil
}

// idProperty is how queries and files name a node's id.
const idProperty = "id"
