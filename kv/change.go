package kv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// A change is the next state in the making. It copies each part of its base on first edit, so that dropping it is a
// rollback. Transactions and bulk loads both keep their books through it.
type change struct {
	*state
	base   *state
	edited map[setID]bool
	newIDs idList
	// For each property with a draft, the nodes at which it is written; for each with an index, those that the index
	// must be told of. The two differ when the change brings a new index.
	written, unindexed map[string]*roaring.Bitmap
	// For drafts to hear of: see [Meanwhile].
	placed  map[string]*roaring.Bitmap
	rewired *roaring.Bitmap
}

// newChange is for the holder of the writer's token.
func (db *DB) newChange() *change {
	base := db.head.state
	c := &change{
		state:     &state{base.clone(), base.catalog, maps.Clone(base.sets), base.journals},
		base:      base,
		edited:    map[setID]bool{},
		written:   map[string]*roaring.Bitmap{},
		unindexed: map[string]*roaring.Bitmap{},
		placed:    map[string]*roaring.Bitmap{},
		rewired:   roaring.New(),
	}
	for property := range base.catalog.Indexes {
		c.unindexed[property] = roaring.New()
	}
	for draft := range db.drafts {
		c.written[draft.property] = roaring.New()
	}
	return c
}

func (c *change) editCatalog() *catalog {
	if c.catalog == c.base.catalog {
		c.catalog = c.catalog.clone()
	}
	return c.catalog
}

func (c *change) editSet(id setID) *roaring.Bitmap {
	if !c.edited[id] {
		c.edited[id], c.sets[id] = true, c.set(id).Clone()
	}
	return c.sets[id]
}

// touch notes that a property of a node changed.
func (c *change) touch(property string, node uint32) {
	for _, nodes := range [...]*roaring.Bitmap{c.written[property], c.unindexed[property]} {
		if nodes != nil {
			nodes.Add(node)
		}
	}
	if placed := c.placed[property]; placed != nil {
		placed.Remove(node)
	}
}

func labelNames(c *catalog) *names { return &c.Labels }
func typeNames(c *catalog) *names  { return &c.Types }
func keyNames(c *catalog) *names   { return &c.Keys }

// number returns the number of a name, and gives it one on first use. kind is for messages.
func (c *change) number(among func(*catalog) *names, kind, name string) (uint16, error) {
	if number, known := among(c.catalog).numbers[name]; known {
		return number, nil
	}
	if err := checkName(kind, name); err != nil {
		return 0, err
	}
	if len(among(c.catalog).list) == MaxNames {
		return 0, invalid("%s %q is one too many; the limit is %d", kind, name, MaxNames)
	}
	return among(c.editCatalog()).add(name), nil
}

// fields encodes props, which must not use a reserved name.
func (c *change) fields(props Props, reserved ...string) ([]field, error) {
	if len(props) == 0 {
		return nil, nil
	}
	fields := make([]field, 0, len(props))
	for _, name := range slices.Sorted(maps.Keys(props)) { // Sorted, so that new names are numbered repeatably.
		if slices.Contains(reserved, name) {
			return nil, invalid("%q is a field of its own, and cannot be the name of a property", name)
		}
		value, err := encodeValue(props[name])
		if err != nil {
			return nil, fmt.Errorf("property %q: %w", name, err)
		}
		key, err := c.number(keyNames, "the property name", name)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field{key, value})
	}
	slices.SortFunc(fields, compareFields)
	return fields, nil
}

// replaceRecord keeps the books for a node whose record goes from before to after, and reports whether they differ.
func (c *change) replaceRecord(node uint32, before, after record) (changed bool) {
	for _, label := range before.labels {
		if !slices.Contains(after.labels, label) {
			changed = c.editSet(labelSet(label)).CheckedRemove(node)
		}
	}
	for _, label := range after.labels {
		if !slices.Contains(before.labels, label) {
			changed = c.editSet(labelSet(label)).CheckedAdd(node)
		}
	}
	count := func(of, other record, sign int64) {
		for _, f := range of.fields {
			if !bytes.Equal(f.value, other.value(f.key)) {
				c.holders.add(f.key, sign)
				c.touch(c.catalog.Keys.list[f.key], node)
				changed = true
			}
		}
	}
	count(before, after, -1)
	count(after, before, +1)
	return changed
}

// seal turns the change into the next version, and writes its sets, catalog, id pages and counters in key order.
// next gives the sink for each kind of record.
func (c *change) seal(from *Snapshot, next func() sink) error {
	c.version++
	c.extendJournals()
	to := next()
	for _, id := range slices.SortedFunc(maps.Keys(c.edited), compareSetIDs) {
		if err := writeSetChunks(to, id, c.base.set(id), c.set(id)); err != nil {
			return err
		}
		if c.sets[id].RunOptimize(); c.sets[id].IsEmpty() {
			delete(c.sets, id)
		}
	}
	if c.catalog != c.base.catalog {
		encoded, err := json.Marshal(c.catalog)
		if err != nil {
			return err
		}
		if err := to.Set([]byte{catalogPrefix}, encoded); err != nil {
			return err
		}
	}
	if err := c.writeIDPages(to, from); err != nil {
		return err
	}
	return next().Set([]byte{countersPrefix}, c.encode())
}
