package refusal

import (
	"maps"
	"slices"
	"strings"
)

// CheckKnown turns down the first of the names asked for that has no count in known, and lists those that do. what
// reads like "node has the label".
func CheckKnown(what string, asked []string, known map[string]int64) error {
	for _, name := range asked {
		if known[name] > 0 {
			continue
		}
		if len(known) == 0 {
			return Errorf("no %s %q, or any other", what, name)
		}
		return Errorf("no %s %q; there are %.400s", what, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return nil
}
