package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv"
)

const (
	maxSuggestions = 12
	maxCandidates  = 100 // of each fit, of which those with the most edges are suggested
	findTime       = 2 * time.Second
)

// A fit is how well a text matches what was typed. Lower is better.
type fit int

const (
	sameID fit = iota
	wholeText
	wordStart
	inside
	noFit
)

type suggestion struct {
	landmark
	Labels []string `json:"labels"`
	// Property and Value are what matched, unless the id or the name did.
	Property string `json:"property,omitempty"`
	Value    string `json:"value,omitempty"`
	fit      fit
}

type suggestions struct {
	Nodes []suggestion `json:"nodes"`
	// Partial says that time ran out before every node was looked at.
	Partial bool `json:"partial"`
}

// findNodes looks for text in ids, then in names, then in the other text properties, whatever its case and accents.
func findNodes(ctx context.Context, s *cairn.Snapshot, in struct{ Text string }) (out suggestions, err error) {
	f := finder{namer: newNamer(s), words: strings.Fields(fold(in.Text)), found: map[uint32]suggestion{}}
	if node, err := s.Number(in.Text); err == nil {
		f.found[node] = suggestion{fit: sameID}
	} else if !errors.Is(err, kv.ErrNoNode) {
		return out, err
	}
	brief, cancel := context.WithTimeout(ctx, findTime)
	defer cancel()
	if len(f.words) > 0 {
		err = f.scan(brief)
	}
	if out.Partial = errors.Is(err, context.DeadlineExceeded); err != nil && !out.Partial {
		return out, err
	}
	out.Nodes, err = f.best(ctx)
	return out, err
}

type finder struct {
	namer
	words  []string
	found  map[uint32]suggestion
	counts [noFit]int
}

func (f *finder) scan(ctx context.Context) error {
	nodes := f.s.NodeSet()
	for node := range roaring.Values(nodes) {
		id, err := f.s.ID(node)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		f.offer(node, "", id)
	}
	profiles, err := profileProperties(ctx, f.s)
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(profiles)), func(property string) bool {
		return !profiles[property].text || slices.Contains(f.properties, property)
	})
	for _, property := range slices.Concat(f.properties, others) {
		err = f.s.PropertyValues(property, nodes, func(node uint32, value any) error {
			if text, isText := value.(string); isText {
				f.offer(node, property, text)
			}
			return ctx.Err()
		})
		if err != nil {
			break
		}
	}
	return err
}

func (f *finder) offer(node uint32, property, text string) {
	s := suggestion{fit: fitOf(fold(text), f.words)}
	if s.fit == noFit || f.counts[s.fit] == maxCandidates {
		return
	}
	if old, known := f.found[node]; known && old.fit <= s.fit {
		return
	}
	if property != "" && !slices.Contains(f.properties, property) {
		s.Property, s.Value = property, shorten(text, maxNameRunes)
	}
	f.found[node] = s
	f.counts[s.fit]++
}

func (f *finder) best(ctx context.Context) ([]suggestion, error) {
	marks, err := f.landmarks(ctx, slices.Sorted(maps.Keys(f.found)))
	best := make([]suggestion, len(marks))
	for i, mark := range marks {
		best[i] = f.found[mark.Number]
		best[i].landmark = mark
	}
	slices.SortStableFunc(best, func(a, b suggestion) int { return cmp.Or(cmp.Compare(a.fit, b.fit), b.Degree-a.Degree) })
	best = best[:min(len(best), maxSuggestions)]
	for i := 0; i < len(best) && err == nil; i++ {
		best[i].Labels, err = f.s.Labels(best[i].Number)
	}
	return best, err
}

// fitOf needs all the words in the text, in any order.
func fitOf(text string, words []string) fit {
	worst := wordStart
	for _, word := range words {
		if !strings.Contains(text, word) {
			return noFit
		}
		if !startsWord(text, word) {
			worst = inside
		}
	}
	if text == strings.Join(words, " ") {
		return wholeText
	}
	return worst
}

func startsWord(text, word string) bool {
	for from := 0; ; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return false
		}
		from += at
		if before, _ := utf8.DecodeLastRuneInString(text[:from]); !unicode.IsLetter(before) && !unicode.IsDigit(before) {
			return true
		}
	}
}

// fold drops case and accents.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
}
