package graphio

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/kv"
)

// twoKeys watches the ends of edges that are headed like the keys of two tables, which may each count from 1.
type twoKeys struct {
	from, to         string // the headings
	sources, targets roaring.Bitmap
}

// meetEnds takes the first edge of a file, and the columns of its ends.
func (r *reading) meetEnds(edge *kv.Edge, source, target column) error {
	r.usedSpaces = []string{source.space, target.space}
	if r.From != "" && !r.SameIDs && source.space+target.space == "" && namesTwoTables(source.heading, target.heading) {
		r.keys = &twoKeys{from: source.heading, to: target.heading}
	}
	if err := r.checkSpace(edge.From, source.space); err != nil {
		return err
	}
	return r.checkSpace(edge.To, target.space)
}

// namesTwoTables is true of user_id and product_id, but not of source_id and target_id, or user_id and other_user_id.
func namesTwoTables(from, to string) bool {
	shared := slices.ContainsFunc(words(from), func(word string) bool { return word != "id" && slices.Contains(words(to), word) })
	usual := slices.Contains(usualEnds, [2]string{endName(from), endName(to)}) || slices.Contains(usualEnds, [2]string{endName(to), endName(from)})
	return endsInID(from) && endsInID(to) && !shared && !usual
}

// check refuses a number that has come in both columns.
func (k *twoKeys) check(edge *kv.Edge) error {
	add := func(id string, own, other *roaring.Bitmap) error {
		if number, is := wholeNumber(id); is && number >= 0 && number <= math.MaxUint32 && own.CheckedAdd(uint32(number)) && other.Contains(uint32(number)) {
			return fmt.Errorf("the id %s is in both %.80q and %.80q, which %w: give --from-space and --to-space if these are different nodes, "+
				"or --same-ids if they are one", id, k.from, k.to, errAmbiguous)
		}
		return nil
	}
	if err := add(edge.From, &k.sources, &k.targets); err != nil {
		return err
	}
	return add(edge.To, &k.targets, &k.sources)
}

// labelEnds gives the nodes that only edges name their id space as a label, as a node file would have.
func (r *reading) labelEnds() error {
	for _, space := range slices.Compact(r.usedSpaces) {
		if space == "" {
			continue
		}
		for id := range r.loader.UnlistedIDs() {
			if strings.HasPrefix(id, space+":") {
				if err := r.loader.PutNode(kv.Node{ID: id, Labels: []string{space}}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
