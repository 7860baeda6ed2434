package kv

import "slices"

// Side returns the draft of a further vector property that belongs to this one, such as a model's second vector for
// each node. It is published in the same commit, and goes when this property is replaced or dropped.
func (d *Draft) Side(property string) *Draft {
	side := &Draft{Snapshot: d.Snapshot, property: property, owner: d.property, stage: d.stage, meanwhile: d.meanwhile}
	d.sides = append(d.sides, side)
	return side
}

// Sides lists the vector properties that belong to the given one, in alphabetical order.
func (s *Snapshot) Sides(property string) []string { return s.state.catalog.sidesOf(property) }

func (c *catalog) sidesOf(property string) (sides []string) {
	for name, column := range c.Columns {
		if column.SideOf == property {
			sides = append(sides, name)
		}
	}
	slices.Sort(sides)
	return sides
}

// checkOwner reports why property could not be replaced on behalf of owner, which is empty for the property itself.
func (s *state) checkOwner(property, owner string) error {
	column, exists := s.catalog.Columns[property]
	switch {
	case !exists || column.SideOf == owner:
		return nil
	case owner == "":
		return invalid("%q is a part of the embedding %q, and comes and goes with it", property, column.SideOf)
	}
	return invalid("%q would also write the property %q, which is in use; choose another name", owner, property)
}
