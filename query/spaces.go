package query

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/kv"
)

// suggestSpaces adds to the error for a missing id the nodes that have it in an id space, as User:1 has 1. Spaces are
// not recorded, so the labels are tried, and the prefixes of a sample of the ids.
func suggestSpaces(s *kv.Snapshot, id string, missing error) error {
	const samples = 64
	spaces, nodes := slices.Collect(maps.Keys(s.Stats().Labels)), s.NodeSet()
	for i := range uint64(samples) {
		// A failure only costs a suggestion.
		node, _ := nodes.Select(uint32(i * (nodes.GetCardinality() - 1) / (samples - 1)))
		sample, _ := s.ID(node)
		if space, _, spaced := strings.Cut(sample, ":"); spaced {
			spaces = append(spaces, space)
		}
	}
	slices.Sort(spaces)
	var found []string
	for _, space := range slices.Compact(spaces) {
		if _, err := s.Number(space + ":" + id); err == nil {
			found = append(found, strconv.Quote(space+":"+id))
		}
	}
	if len(found) == 0 {
		return missing
	}
	return fmt.Errorf("%w; did you mean %.400s?", missing, strings.Join(found, " or "))
}
