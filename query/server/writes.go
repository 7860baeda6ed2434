package server

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/jsonvalue"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

func (h *Handler) addWrites() {
	unboundRoute(h, "POST /v1/write", "Make several changes, all or none", h.write)
}

type transaction struct {
	Operations []operation `json:"operations"`
}

// An operation has exactly one field, named after the method of [kv.Tx] that it calls.
type operation struct {
	AddNode       *service.Node `json:"add_node,omitempty" doc:"Fails if the id is taken."`
	PutNode       *service.Node `json:"put_node,omitempty" doc:"Adds a node, or merges into it. A null removes a property."`
	SetProps      *propsChange  `json:"set_properties,omitempty" doc:"Fails if the node does not exist."`
	RemoveLabels  *labelsChange `json:"remove_labels,omitempty"`
	DeleteNode    *identified   `json:"delete_node,omitempty" doc:"Deletes a node with its edges, or a hyperedge."`
	AddEdge       *service.Edge `json:"add_edge,omitempty" doc:"Always adds, and creates the nodes that it names."`
	UpdateEdge    *edgeChange   `json:"update_edge,omitempty" doc:"Replaces the weight, the time and all properties."`
	DeleteEdge    *edgeRequest  `json:"delete_edge,omitempty"`
	AddHyperedge  *hyperedge    `json:"add_hyperedge,omitempty"`
	Place         *placement    `json:"place,omitempty" doc:"Gives nodes a vector from the trained model, so that they are searchable at commit."`
	DefineVectors *vectorKind   `json:"define_vectors,omitempty" doc:"Starts a vector property, or changes its metric."`
	DropVectors   *named        `json:"drop_vectors,omitempty"`
}

type propsChange struct {
	ID    string        `json:"id"`
	Props service.Props `json:"properties"`
}

type labelsChange struct {
	ID     string   `json:"id"`
	Labels []string `json:"labels"`
}

type edgeChange struct {
	ID     kv.EdgeID     `json:"id"`
	Weight *float64      `json:"weight,omitempty"`
	Time   time.Time     `json:"time,omitzero"`
	Props  service.Props `json:"properties,omitempty"`
}

type placement struct {
	IDs      service.Texts `json:"ids"`
	Property string        `json:"property,omitempty" default:"embedding"`
}

type named struct {
	Property string `json:"property"`
}

type vectorKind struct {
	Property string    `json:"property"`
	Dim      int       `json:"dim"`
	Metric   kv.Metric `json:"metric,omitempty" enum:"cosine,dot,euclidean"`
}

type commit struct {
	IDs []string `json:"ids" doc:"For each operation, the id of what it added or changed, or the name of the property."`
}

// write has the whole request in memory before it takes the write lock, so no client can hold that by being slow.
func (h *Handler) write(ctx context.Context, t transaction) (commit, error) {
	if err := h.checkWritable(); err != nil {
		return commit{}, err
	}
	if len(t.Operations) == 0 {
		return commit{}, refusal.Errorf(`give a list of "operations"`)
	}
	ids := make([]string, len(t.Operations))
	return commit{ids}, h.db.Update(func(tx *cairn.Tx) (err error) {
		for i, op := range t.Operations {
			if ids[i], err = op.apply(ctx, tx); err != nil {
				return fmt.Errorf("operations[%d]: %w", i, err)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o operation) apply(ctx context.Context, tx *cairn.Tx) (id string, err error) {
	given := 0
	for _, field := range reflect.ValueOf(o).Fields() {
		if !field.IsNil() {
			given++
		}
	}
	for _, node := range []*service.Node{o.AddNode, o.PutNode} {
		if node != nil {
			err = listsAsVectors(tx, node.Props)
		}
	}
	if o.SetProps != nil {
		err = listsAsVectors(tx, o.SetProps.Props)
	}
	switch {
	case err != nil:
		return "", err
	case given != 1:
		return "", refusal.Errorf("an operation has one field, such as put_node or add_edge, and this has %d", given)
	case o.AddNode != nil:
		return o.AddNode.ID, tx.AddNode(o.AddNode.Stored())
	case o.PutNode != nil:
		return o.PutNode.ID, tx.PutNode(o.PutNode.Stored())
	case o.SetProps != nil:
		return o.SetProps.ID, tx.SetProps(o.SetProps.ID, kv.Props(o.SetProps.Props))
	case o.RemoveLabels != nil:
		return o.RemoveLabels.ID, tx.RemoveLabels(o.RemoveLabels.ID, o.RemoveLabels.Labels...)
	case o.DeleteNode != nil:
		return o.DeleteNode.ID, tx.DeleteNode(o.DeleteNode.ID)
	case o.AddEdge != nil:
		added, err := tx.AddEdge(o.AddEdge.Stored())
		return added.String(), err
	case o.UpdateEdge != nil && o.UpdateEdge.ID == kv.EdgeID{}, o.DeleteEdge != nil && o.DeleteEdge.ID == kv.EdgeID{}:
		return "", refusal.Errorf("give the edge's id")
	case o.UpdateEdge != nil:
		return o.UpdateEdge.ID.String(), o.UpdateEdge.apply(tx)
	case o.DeleteEdge != nil:
		return o.DeleteEdge.ID.String(), tx.DeleteEdge(o.DeleteEdge.ID)
	case o.AddHyperedge != nil:
		e := o.AddHyperedge
		return tx.AddHyperedge(kv.Hyperedge{Members: e.Members, Type: e.Type, Weight: e.Weight, Time: e.Time, Props: kv.Props(e.Props)})
	case o.Place != nil:
		property := cmp.Or(o.Place.Property, query.DefaultProperty)
		return property, tx.Place(ctx, property, o.Place.IDs...)
	case o.DefineVectors != nil:
		return o.DefineVectors.Property, tx.DefineVectors(o.DefineVectors.Property, o.DefineVectors.Dim, o.DefineVectors.Metric)
	}
	return o.DropVectors.Property, tx.DropVectors(o.DropVectors.Property)
}

// listsAsVectors takes a plain list for a vector, in a property that can hold nothing else.
func listsAsVectors(tx *cairn.Tx, props service.Props) (err error) {
	for name, value := range props {
		if list, isList := value.([]any); isList && tx.IsVectorProperty(name) {
			if props[name], err = jsonvalue.Vector(list); err != nil {
				return refusal.Errorf("%q holds vectors: %v", name, err)
			}
		}
	}
	return nil
}

func (c edgeChange) apply(tx *cairn.Tx) error {
	edge, err := tx.Edge(c.ID)
	if err != nil {
		return err
	}
	edge.Weight, edge.Time, edge.Props = c.Weight, c.Time, kv.Props(c.Props)
	return tx.UpdateEdge(edge)
}
