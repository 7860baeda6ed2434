package service

import (
	"context"
	"iter"
	"slices"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/query"
)

// A Search is a [query.Search] as data.
type Search struct {
	Like     Texts  `json:"like,omitempty" doc:"The ids of the nodes to be like."`
	Unlike   Texts  `json:"unlike,omitempty" doc:"The ids of nodes to steer away from."`
	Vector   Vector `json:"vector,omitzero" doc:"A vector to be near, in place of like."`
	Combine  string `json:"combine,omitempty" enum:"mean,nearest" doc:"Score by the liked nodes' mean, or by the nearest."`
	Complete bool   `json:"complete,omitempty" doc:"Find the nodes likeliest to form a hyperedge with all the liked ones."`
	Criteria
}

// Criteria are the parts of a search that a batch shares.
type Criteria struct {
	K         *int     `json:"k,omitempty" default:"10"`
	Property  string   `json:"property,omitempty" default:"embedding"`
	Recommend bool     `json:"recommend,omitempty" doc:"Find what the liked nodes are likeliest to be linked to, and are not yet."`
	ByType    *string  `json:"by_type,omitempty" doc:"Judge by the edges of this type, in a multiplex embedding."`
	Where     Texts    `json:"where,omitempty" doc:"Cypher conditions on the candidate n."`
	Params    Props    `json:"params,omitempty" doc:"The values of the $names in where."`
	Labels    Texts    `json:"labels,omitempty" doc:"Find nodes with any of these labels. By default, those of the liked nodes."`
	AnyLabel  bool     `json:"any_label,omitempty"`
	Within    *int     `json:"within,omitempty" doc:"Find only nodes at most this many hops away."`
	Unlinked  bool     `json:"unlinked,omitempty" doc:"Find only nodes that have no edge to a liked one."`
	Types     Texts    `json:"types,omitempty" doc:"The edge types that within, unlinked and recommend count."`
	Threshold *float64 `json:"threshold,omitempty" doc:"Leave out hits with a worse score."`
	Exact     bool     `json:"exact,omitempty" doc:"Score every vector instead of using the index."`
	Effort    *float64 `json:"effort,omitempty" doc:"Above 1 for more recall, below for more speed."`
	Show      Texts    `json:"show,omitempty" doc:"Properties to return with each hit."`
	Why       bool     `json:"why,omitempty" doc:"Say how each hit is connected to the liked nodes."`
}

// An Answer is what one search found.
type Answer struct {
	Query string   `json:"query,omitempty" doc:"In a batch, the id that was asked about."`
	Hits  []Hit    `json:"hits" doc:"Best first."`
	Notes []string `json:"notes,omitempty" doc:"Likely slips in the search. In a batch, only the first answer has them."`
}

// A Hit is a node that a search found.
type Hit struct {
	ID    string  `json:"id"`
	Score float32 `json:"score"`
	Props Props   `json:"properties,omitempty"`
	Why   *Reason `json:"why,omitempty"`
}

// A Reason is what a hit has in common with the liked node that it shares most with.
type Reason struct {
	Shared      []string `json:"shared" doc:"The first 10 shared neighbours."`
	SharedCount int      `json:"shared_count"`
	Path        []string `json:"path" doc:"A shortest path to the hit, or empty if it is far away."`
}

const maxShared = 10

func (s Search) build() (query.Search, error) {
	search := s.from(s.Like...)
	switch {
	case s.Vector != nil && (len(s.Like) > 0 || s.Recommend || s.Complete):
		return search, refusal.Errorf("a search from a vector cannot have like, recommend or complete")
	case s.Recommend && s.Complete:
		return search, refusal.Errorf("recommend and complete exclude each other")
	case s.Vector != nil:
		search = query.Near(s.Vector)
	case s.Complete:
		search = query.Completing(s.Like...)
	}
	switch s.Combine {
	case "", "mean":
	case "nearest":
		search = search.ByNearest()
	default:
		return search, refusal.Errorf("combine must be mean or nearest, not %.80q", s.Combine)
	}
	return s.apply(search.Unlike(s.Unlike...))
}

func (c Criteria) from(ids ...string) query.Search {
	if c.Recommend {
		return query.For(ids...)
	}
	return query.Like(ids...)
}

func (c Criteria) apply(search query.Search) (query.Search, error) {
	switch {
	case len(c.Labels) > 0 && c.AnyLabel:
		return search, refusal.Errorf("labels and any_label exclude each other")
	case len(c.Types) > 0 && c.Within == nil && !c.Unlinked && !c.Recommend:
		return search, refusal.Errorf("types goes with within, unlinked or recommend; for likeness in one edge type, give by_type")
	}
	search = search.In(c.Property).Show(c.Show...)
	for _, condition := range c.Where {
		search = search.Where(condition, query.Params(c.Params))
	}
	if c.K != nil {
		search = search.Top(*c.K)
	}
	if len(c.Labels) > 0 || c.AnyLabel {
		search = search.Labels(c.Labels...)
	}
	if c.Within != nil {
		search = search.Within(*c.Within, c.Types...)
	}
	if c.Unlinked || c.Recommend {
		search = search.Unlinked(c.Types...)
	}
	if c.ByType != nil {
		search = search.ByType(*c.ByType)
	}
	if c.Threshold != nil {
		search = search.Threshold(*c.Threshold)
	}
	if c.Effort != nil {
		search = search.Effort(*c.Effort)
	}
	if c.Exact {
		search = search.Exact()
	}
	return search, nil
}

// Similar runs one search.
func (l Local) Similar(ctx context.Context, request Search) (Answer, error) {
	search, err := request.build()
	if err != nil {
		return Answer{}, err
	}
	return View(l.DB, func(s *cairn.Snapshot) (Answer, error) {
		found, err := s.Similar(ctx, search)
		if err != nil {
			return Answer{}, err
		}
		hits, err := request.describe(ctx, s, request.Like, found, []Hit{})
		return Answer{Hits: hits, Notes: request.notes(s, search)}, err
	})
}

// SimilarEach runs a search from each target, or if targets is nil from every node with a vector. It passes the
// answers to visit in the targets' order. visit must not keep the slice of hits.
func (l Local) SimilarEach(ctx context.Context, criteria Criteria, targets iter.Seq2[query.Target, error], visit func(Answer) error) error {
	search, err := criteria.apply(criteria.from())
	if err != nil {
		return err
	}
	return l.DB.View(func(s *cairn.Snapshot) error {
		if targets == nil {
			targets = query.EveryNode(s.Snapshot, search.Property())
		}
		notes, hits := criteria.notes(s, search), []Hit{}
		return s.SimilarEach(ctx, search, targets, func(target query.Target, found []query.Hit) (err error) {
			var from []string
			if target.Vector == nil {
				from = []string{target.ID}
			}
			if hits, err = criteria.describe(ctx, s, from, found, hits); err != nil {
				return err
			}
			answer := Answer{Query: target.ID, Hits: hits, Notes: notes}
			notes = nil
			return visit(answer)
		})
	})
}

// notes spares a plain search, which names nothing, the counting of the database's names.
func (c Criteria) notes(s *cairn.Snapshot, search query.Search) []string {
	if len(c.Where)+len(c.Labels)+len(c.Show)+len(c.Types) == 0 && c.ByType == nil {
		return nil
	}
	return search.Doubts(s.Snapshot)
}

func (c Criteria) describe(ctx context.Context, s *cairn.Snapshot, from []string, found []query.Hit, reused []Hit) (hits []Hit, err error) {
	if c.Why && len(from) == 0 {
		return nil, refusal.Errorf("--why needs queries that are nodes, not vectors")
	}
	hits = slices.Grow(reused[:0], len(found))[:len(found)]
	for i, hit := range found {
		if hits[i] = (Hit{ID: hit.ID, Score: hit.Score, Props: Props(hit.Props)}); c.Why {
			if hits[i].Why, err = bestReason(ctx, s, from, hit.ID); err != nil {
				return nil, err
			}
		}
	}
	return hits, nil
}

func bestReason(ctx context.Context, s *cairn.Snapshot, from []string, id string) (*Reason, error) {
	var best query.Reason
	for _, liked := range from {
		reason, err := s.Why(ctx, liked, id)
		if err != nil {
			return nil, err
		}
		if len(reason.Shared) > len(best.Shared) || len(best.Path) == 0 {
			best = reason
		}
	}
	shared := append([]string{}, best.Shared[:min(maxShared, len(best.Shared))]...)
	return &Reason{shared, len(best.Shared), orEmpty(best.Path)}, nil
}

// A Batch is many searches with the same criteria.
type Batch struct {
	Queries []Target `json:"queries"`
	Criteria
}

// A Target is a vector if it has one, and otherwise the node with its id.
type Target struct {
	ID     string `json:"id,omitempty"`
	Vector Vector `json:"vector,omitzero"`
}

// Answers are those of a batch, in the order of its queries.
type Answers struct {
	Answers []Answer `json:"answers"`
}

// Top returns how many hits a search asks for.
func (c Criteria) Top() int {
	if c.K == nil {
		return query.DefaultTop
	}
	return *c.K
}
