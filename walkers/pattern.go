package walkers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/refusal"
)

// A hop is one step of a metapath. An empty type stands for any.
type hop struct{ from, typ, to string }

// maxHops bounds the steps of all the patterns of a rule.
const maxHops = 1024

const patternName = "`[^`]+`|[^-\\[\\]`]+"

var (
	patternStart = regexp.MustCompile(`^\s*(` + patternName + `)\s*`)
	patternHop   = regexp.MustCompile(`^-\s*(?:\[\s*:?(` + patternName + `)\s*\]\s*-\s*)?(` + patternName + `)\s*`)
)

// parsePattern returns the hops of a metapath, which end on the label that they start from.
func parsePattern(text string) (hops []hop, err error) {
	bare := func(name string) string { return strings.Trim(strings.TrimSpace(name), "`") }
	var label string
	rest := text
	if match := patternStart.FindStringSubmatch(rest); match != nil {
		label, rest = bare(match[1]), rest[len(match[0]):]
	}
	for match := patternHop.FindStringSubmatch(rest); match != nil && label != ""; match = patternHop.FindStringSubmatch(rest) {
		hops = append(hops, hop{label, bare(match[1]), bare(match[2])})
		label, rest = bare(match[2]), rest[len(match[0]):]
	}
	if rest != "" || label == "" || len(hops) == 0 {
		return nil, refusal.Errorf("%.80q is not a metapath such as User-Item-User or User-[BOUGHT]-Item-[SAW]-User; "+
			"put a name that holds a hyphen in backticks", text)
	}
	if label != hops[0].from {
		for _, h := range slices.Backward(hops) {
			hops = append(hops, hop{h.to, h.typ, h.from})
		}
	}
	return hops, nil
}

// String writes the hop as a pattern would.
func (h hop) String() string {
	quoted := func(name string) string {
		if strings.ContainsAny(name, "-[]") {
			return "`" + name + "`"
		}
		return name
	}
	if h.typ == "" {
		return quoted(h.from) + "-" + quoted(h.to)
	}
	return quoted(h.from) + "-[" + quoted(h.typ) + "]-" + quoted(h.to)
}
