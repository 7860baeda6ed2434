package embedder

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// A Placer gives nodes a vector in an embedding that is already trained, from its model and their edges and
// attributes. It keeps the models of one database at hand. The zero value is ready, and it is safe for concurrent use.
type Placer struct {
	mu     sync.Mutex
	models map[string]keptModel // by property
}

type keptModel struct {
	training string
	decoded  any
}

func (p *Placer) model(property, training string, decode func() (any, error)) (any, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept, known := p.models[property]; known && kept.training == training {
		return kept.decoded, nil
	}
	decoded, err := decode()
	if err != nil {
		return nil, err
	}
	if p.models == nil {
		p.models = map[string]keptModel{}
	}
	p.models[property] = keptModel{training, decoded}
	return decoded, nil
}

// Place gives each of the nodes with the given ids a vector in property, or a new one, as part of a transaction. It
// returns [kv.ErrNoVector], and writes nothing, if the model has nothing to go by for one of them.
func (p *Placer) Place(ctx context.Context, tx *kv.Tx, property string, ids ...string) error {
	b, err := p.newBatch(tx.Snapshot, property)
	if err != nil {
		return err
	}
	nodes := roaring.New()
	for _, id := range ids {
		node, err := tx.Number(id)
		if err != nil {
			return err
		}
		if nodes.Add(node); !b.selects(node) {
			return b.unplaceable(id, false)
		}
	}
	if err := b.run(ctx, 1, nodes.ToArray()); err != nil {
		return err
	}
	if nodes.AndNot(b.placedNodes()); !nodes.IsEmpty() {
		id, err := tx.ID(nodes.Minimum())
		if err != nil {
			return err
		}
		return b.unplaceable(id, true)
	}
	return b.write(tx, b.placedNodes())
}

// VectorFor returns the vector that a node would get in property if it were added with the given edges, each of which
// must join it to a stored node. It stores nothing, and returns [kv.ErrNoVector] if the model has nothing to go by.
func (p *Placer) VectorFor(ctx context.Context, s *kv.Snapshot, property string, node kv.Node, edges []kv.Edge) ([]float32, error) {
	b, err := p.newBatch(s, property)
	if err != nil {
		return nil, err
	}
	if chosen := b.selection.Labels; len(chosen) > 0 && !slices.ContainsFunc(node.Labels, func(label string) bool { return slices.Contains(chosen, label) }) {
		return nil, b.unplaceable(node.ID, false)
	}
	n, err := b.stranger(node, edges)
	if err != nil {
		return nil, err
	}
	placed, err := b.place(ctx, n)
	if err == nil && placed[""] == nil {
		return nil, b.unplaceable(node.ID, true)
	}
	return placed[""], err
}

func (at *site) unplaceable(id string, selected bool) error {
	reason := "none of its edges leads to a node that has one"
	if !selected {
		reason = fmt.Sprintf("the embedding covers only nodes with the labels %q", at.selection.Labels)
	}
	return fmt.Errorf("node %q gets %w in %q: %s", id, kv.ErrNoVector, at.property, reason)
}

// trainedRecord returns the record of an embedding that has a model to place nodes by.
func trainedRecord(s *kv.Snapshot, property string) (kv.VectorInfo, *Provenance, error) {
	info, err := s.VectorInfo(property)
	if err != nil {
		return info, nil, err
	}
	record, err := ProvenanceOf(info)
	switch {
	case info.SideOf != "":
		err = refusal.Errorf("%q is a part of the embedding %q; name that", property, info.SideOf)
	case err == nil && record == nil:
		err = refusal.Errorf("%q holds vectors that were stored, not trained, so there is no model to make more with", property)
	}
	return info, record, err
}
