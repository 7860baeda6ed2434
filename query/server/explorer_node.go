package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// A portrait is a node with its properties as text: a browser would round large integers, and choke on long values.
type portrait struct {
	mention
	Labels []string          `json:"labels"`
	Props  map[string]string `json:"props"`
}

func portraitOf(_ context.Context, s *cairn.Snapshot, in struct{ ID string }) (p portrait, err error) {
	if p.mention, err = newNamer(s).mentionID(in.ID); err != nil {
		return p, err
	}
	node, err := s.NodeAt(p.Number)
	p.Labels, p.Props = node.Labels, map[string]string{}
	for property, value := range node.Props {
		p.Props[property] = valueText(value)
	}
	return p, err
}

const maxValueRunes = 2000

func valueText(value any) string {
	switch value := value.(type) {
	case string:
		return shorten(value, maxValueRunes)
	case float64:
		if text := strconv.FormatFloat(value, 'f', -1, 64); len(text) <= len("-0.0012345678901234567") {
			return text
		}
	case time.Time:
		return strings.TrimSuffix(value.Format(time.RFC3339Nano), "T00:00:00Z")
	case []float32:
		return fmt.Sprintf("vector of %d dimensions", len(value))
	case kv.Sparse:
		return fmt.Sprintf("sparse vector of %d entries", len(value.Indexes))
	case []any:
		texts := make([]string, min(len(value), maxValueRunes))
		for i := range texts {
			texts[i] = valueText(value[i])
		}
		return shorten("["+strings.Join(texts, ", ")+"]", maxValueRunes)
	}
	return fmt.Sprint(value)
}

type lookalikeSearch struct {
	ID, Property, Where string
	Unlinked            bool
	More                bool
}

type lookalikes struct {
	Hits   []lookalike `json:"hits"`
	Doubts []string    `json:"doubts"`
}

type lookalike struct {
	mention
	Score float32 `json:"score"`
	// Why is missing if the reasons took too long.
	Why *namedReason `json:"why"`
}

// A namedReason is a [query.Reason] with names. Of many shared neighbours it has some with few edges, since to share a
// hub says little.
type namedReason struct {
	Shared      []landmark `json:"shared"`
	SharedCount int        `json:"sharedCount"`
	Path        []mention  `json:"path"`
}

func lookalikesOf(ctx context.Context, s *cairn.Snapshot, in lookalikeSearch) (out lookalikes, err error) {
	const moreHits, reasonTime = 50, 2 * time.Second
	search := query.Like(in.ID).In(in.Property)
	if strings.TrimSpace(in.Where) != "" {
		search = search.Where(in.Where, nil)
	}
	if in.Unlinked {
		search = search.Unlinked()
	}
	if in.More {
		search = search.Top(moreHits)
	}
	hits, err := s.Similar(ctx, search)
	if err != nil {
		return out, err
	}
	names := newNamer(s)
	brief, cancel := context.WithTimeout(ctx, reasonTime)
	defer cancel()
	out = lookalikes{make([]lookalike, len(hits)), search.Doubts(s.Snapshot)}
	for i, hit := range hits {
		out.Hits[i].Score = hit.Score
		if out.Hits[i].mention, err = names.mentionID(hit.ID); err != nil {
			return out, err
		}
		if out.Hits[i].Why, err = names.reason(brief, in.ID, hit.ID); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return out, err
		}
	}
	return out, nil
}

func (n namer) reason(ctx context.Context, from, to string) (*namedReason, error) {
	const weighed, named = 50, 3
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reason, err := n.s.Why(ctx, from, to)
	if err != nil {
		return nil, err
	}
	nodes := make([]uint32, min(weighed, len(reason.Shared)))
	for i := range nodes {
		if nodes[i], err = n.s.Number(reason.Shared[i]); err != nil {
			return nil, err
		}
	}
	shared, err := n.landmarks(ctx, nodes)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(shared, func(a, b landmark) int { return a.Degree - b.Degree })
	path, err := n.mentionIDs(reason.Path)
	return &namedReason{shared[:min(named, len(shared))], len(reason.Shared), path}, err
}
