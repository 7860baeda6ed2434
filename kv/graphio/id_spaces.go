package graphio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
)

// checkSpace catches the id space that was given to the nodes and not to their edges, or the other way round.
func (r *reading) checkSpace(id, space string) error {
	if len(r.spaces) == 0 && space == "" {
		return r.checkStoredSpaces(id)
	}
	if len(r.spaces) == 0 || r.spaces[space] || space != "" && !r.spaces[""] {
		return nil
	}
	if known, err := r.loader.HasNode(id); known || err != nil {
		return err
	}
	if space == "" {
		if prefix, _, _ := strings.Cut(id, ":"); r.spaces[prefix] {
			return nil
		}
		return fmt.Errorf("the node files have id spaces (%s), but the end %.80q has none; give --from-space and --to-space",
			strings.Join(slices.Sorted(maps.Keys(r.spaces)), ", "), id)
	}
	if bare, err := r.loader.HasNode(strings.TrimPrefix(id, space+":")); !bare || err != nil {
		return err
	}
	return fmt.Errorf("the end %.80q is in an id space that no node file has; give its node file --id-space %s", id, space)
}

// checkStoredSpaces catches a bare id that an earlier import stored in an id space. Spaces are not recorded, so they
// are read off the first node of each label.
func (r *reading) checkStoredSpaces(id string) error {
	if known, err := r.loader.HasNode(id); known || err != nil {
		return err
	}
	before := r.loader.Before()
	sets := []*roaring.Bitmap{before.NodeSet()}
	for _, label := range slices.Sorted(maps.Keys(before.Stats().Labels)) {
		sets = append(sets, before.NodeSet(label))
	}
	for _, nodes := range slices.DeleteFunc(sets, (*roaring.Bitmap).IsEmpty) {
		first, err := before.ID(nodes.Minimum())
		if err != nil {
			return err
		}
		if space, _, spaced := strings.Cut(first, ":"); spaced {
			if known, err := r.loader.HasNode(inSpace(space, id)); known || err != nil {
				return cmp.Or(err, fmt.Errorf("the end %.80q has no id space, but the database has %.80q; give --from-space and --to-space", id, inSpace(space, id)))
			}
		}
	}
	return nil
}
