package kv

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// A row's serial is 0 if it is matched by time and position. Otherwise a key has settled which edge it is.
const newEdgeSerial = math.MaxUint64

type keyScope struct{ typ, property string }

// A keyedEdge is what a key stands for.
type keyedEdge struct {
	id               EdgeID // zero if no stored edge has the key
	shared, isLoaded bool
}

// AddKeyedEdge is [Loader.AddEdge] for an edge that the property key identifies among those of its type, such as by
// an order number. It updates the stored edge with that key, time included, or replaces that
// edge if their ends differ. A key may come once in a load. The first call for a type reads all its edges.
func (l *Loader) AddKeyedEdge(edge Edge, key string) error {
	if err := cmp.Or(l.ready(), checkNotReserved(edge.Type)); err != nil {
		return l.must(err)
	}
	return l.must(l.addKeyedEdge(edge, key))
}

func (l *Loader) addKeyedEdge(edge Edge, key string) error {
	if edge.Props[key] == nil {
		return invalid("edge %.80q → %.80q has no value for the key %q", edge.From, edge.To, key)
	}
	keys, err := l.keysOf(keyScope{cmp.Or(edge.Type, DefaultType), key})
	if err != nil {
		return err
	}
	value, err := keyText(edge.Props[key])
	if err != nil {
		return fmt.Errorf("edge %.80q → %.80q: property %q: %w", edge.From, edge.To, key, err)
	}
	stored := keys[value]
	switch {
	case stored.isLoaded:
		return fmt.Errorf("an edge with the %s %.80q %w in this load", key, value, ErrExists)
	case stored.shared:
		return invalid("several stored edges have the %s %.80q, so it is not a key", key, value)
	}
	if err := l.putKey(keys, value, keyedEdge{isLoaded: true}); err != nil {
		return err
	}
	from, arc, props, err := l.compileRow(edge, l.ids.key(edge.From), l.ids.key(edge.To))
	if err != nil {
		return err
	}
	switch old := stored.id; {
	case old.serial == 0:
		arc.serial = newEdgeSerial
	case old.from == from && old.to == arc.Node:
		arc.serial = old.serial
	default:
		arc.serial = newEdgeSerial
		l.rows.add(old.from, &Arc{Node: old.to, typ: old.typ, serial: old.serial, flags: removed}, nil)
	}
	l.rows.add(from, &arc, props)
	return nil
}

// keyText is a key as it would be read back. Keys are compared as text, since a file does not tell 7 from "7".
func keyText(key any) (_ string, err error) {
	switch key.(type) {
	case string, int64:
	default:
		key, err = Canonical(key)
	}
	return fmt.Sprint(key), err
}

func (l *Loader) putKey(keys map[string]keyedEdge, value string, edge keyedEdge) error {
	const entryBytes = 104 // in a map that has just grown
	before := len(keys)
	keys[value] = edge
	return l.hold(int64((len(keys) - before) * (entryBytes + len(value))))
}

func (l *Loader) keysOf(scope keyScope) (map[string]keyedEdge, error) {
	if keys := l.keys[scope]; keys != nil {
		return keys, nil
	}
	for other := range l.keys {
		if other.typ == scope.typ {
			return nil, invalid("edges of type %s have two keys in this load: %q and %q", scope.typ, other.property, scope.property)
		}
	}
	keys := map[string]keyedEdge{}
	l.keys[keyScope{strings.Clone(scope.typ), strings.Clone(scope.property)}] = keys
	if l.options.Append {
		return keys, nil
	}
	return keys, l.before.Arcs(0, l.change.base.nextNode, Out, []string{scope.typ}, func(owner uint32, arcs []Arc) error {
		for _, arc := range arcs {
			props, err := l.before.EdgeProps(owner, arc)
			if err != nil {
				return err
			}
			if props[scope.property] != nil {
				value := fmt.Sprint(props[scope.property])
				_, shared := keys[value]
				if err := l.putKey(keys, value, keyedEdge{id: arc.EdgeID(owner), shared: shared}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
