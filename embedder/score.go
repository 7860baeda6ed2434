package embedder

import (
	"context"
	"errors"
	"fmt"

	"github.com/cairn/cairn/index"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// A Link is an edge or a hyperedge that may or may not exist.
type Link struct {
	// Nodes is the ids of an edge's source and target, or of a hyperedge's members.
	Nodes []string `json:"nodes"`
	// Type is the edge's type. It counts only for a method that tells types apart.
	Type string `json:"type,omitempty"`
}

// A Score is higher for the likelier link, and in a signed graph for the one that is likelier positive. Only the scores
// of one embedding can be compared.
type Score struct {
	Value float32
	// Missing says why there is no value: it is [kv.ErrNoNode] or [kv.ErrNoVector].
	Missing error
}

// A Scorer scores links by the model of one embedding. It is valid as long as its snapshot, and as safe for
// concurrent use.
type Scorer struct {
	embedding *embedding
	judge     judge
}

// A judge is a method's own way to score links and to search. Its methods are called from many goroutines at once.
type judge interface {
	// score takes two or more nodes, each of which has a vector. One that lacks a side is [kv.ErrNoVector].
	score(nodes []uint32, edgeType string) (float32, error)
	aim(Question) (Aim, error)
}

// A judging method scores by more than the metric of its vectors. Its model always has a side.
type judging interface {
	judge(*embedding) (judge, error)
}

// OpenScorer returns the scorer of a vector property: its method's own, or else its metric.
func OpenScorer(s *kv.Snapshot, indexes *index.Cache, property string) (*Scorer, error) {
	info, err := s.VectorInfo(property)
	if err != nil {
		return nil, err
	}
	var record *Provenance
	if len(s.Sides(property)) > 0 { // Decoding the record would take a good part of a plain search's time.
		if record, err = ProvenanceOf(info); err != nil {
			return nil, err
		}
	}
	return newScorer(storedEmbedding(s, indexes, property), record)
}

// TrainScorer is [Train] for a caller that wants to score links. It also returns the vectors.
func TrainScorer(ctx context.Context, s *kv.Snapshot, resources walkers.Resources, record Provenance) (*Scorer, kv.Vectors, error) {
	t, err := trainRecord(ctx, s, resources, record, nil)
	if err != nil {
		return nil, kv.Vectors{}, err
	}
	scorer, err := newScorer(t.embedding(s), &record)
	return scorer, t.vectors, err
}

// resolved returns the method of a record, with every setting.
func (p *Provenance) resolved() (Method, error) {
	method, err := NewMethod(p.Method, p.Settings)
	if err == nil {
		method, _, err = resolve(method, nil)
	}
	return method, err
}

// methodJudging returns the named method if it has a judge, and otherwise nil.
func methodJudging(name string) judging {
	for _, method := range methods {
		if method.Name() == name {
			own, _ := method.(judging)
			return own
		}
	}
	return nil
}

func newScorer(e *embedding, record *Provenance) (_ *Scorer, err error) {
	if e.main, err = e.side(""); err != nil {
		return nil, err
	}
	scorer := &Scorer{e, byMetric{e}}
	if record == nil {
		return scorer, nil
	}
	if own := methodJudging(record.Method); own != nil {
		scorer.judge, err = own.judge(e)
	}
	return scorer, err
}

// Score scores each link, on up to the given number of threads.
func (sc *Scorer) Score(ctx context.Context, threads int, links []Link) ([]Score, error) {
	const taskLinks = 256
	scores := make([]Score, len(links))
	err := parallel.Ranges(ctx, parallel.Threads(threads), len(links), taskLinks, func(_, from, to int) (err error) {
		for i := from; i < to; i++ {
			scores[i].Value, err = sc.scoreLink(links[i])
			if errors.Is(err, kv.ErrNoNode) || errors.Is(err, kv.ErrNoVector) {
				scores[i] = Score{Missing: err}
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

// MaxMembers bounds the nodes of a link, since a method may score every pair of them.
const MaxMembers = 10_000

func checkMembers(count int) error {
	if count < 2 || count > MaxMembers {
		return refusal.Errorf("a link to score must have from 2 to %d nodes, not %d", MaxMembers, count)
	}
	return nil
}

func (sc *Scorer) scoreLink(link Link) (_ float32, err error) {
	if err := checkMembers(len(link.Nodes)); err != nil {
		return 0, err
	}
	nodes := make([]uint32, len(link.Nodes))
	for i, id := range link.Nodes {
		if nodes[i], err = sc.embedding.snapshot.Number(id); err != nil {
			return 0, err
		}
	}
	return sc.ScoreNodes(nodes, link.Type)
}

// ScoreNodes scores one link, given by node numbers. It returns [kv.ErrNoVector] if the model cannot place one of them.
func (sc *Scorer) ScoreNodes(nodes []uint32, edgeType string) (float32, error) {
	if err := checkMembers(len(nodes)); err != nil {
		return 0, err
	}
	e := sc.embedding
	for _, node := range nodes {
		if e.main.has(node) {
			continue
		}
		_, err := e.main.vector(node)
		if reason := WhyNoVector(e.snapshot, e.property, node); reason != "" {
			err = fmt.Errorf("%w: %s", err, reason)
		}
		return 0, err
	}
	return sc.judge.score(nodes, edgeType)
}

// byMetric is the judge of an embedding that is nothing but its vectors. Other judges embed it for what they share.
type byMetric struct{ *embedding }

func (b byMetric) score(nodes []uint32, _ string) (float32, error) {
	vectors, err := b.main.vectors(nodes)
	if err != nil {
		return 0, err
	}
	return b.main.closeness(vectors), nil
}

// meanOfPairs scores a hyperedge for a method that knows only pairs.
func meanOfPairs(count int, score func(i, j int) float32) float32 {
	sum := 0.0
	for j := range count {
		for i := range j {
			sum += float64(score(i, j))
		}
	}
	return float32(sum / float64(count*(count-1)/2))
}

// Metric returns the metric of the vectors if that is all there is to the score, so that many pairs can be scored as
// one product of matrices. For a method with a model of its own it is empty.
func (sc *Scorer) Metric() kv.Metric {
	if _, plain := sc.judge.(byMetric); plain {
		return sc.embedding.main.metric
	}
	return ""
}
