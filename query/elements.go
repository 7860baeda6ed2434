package query

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// A Node is a node that a query returns. Its dense vectors are left out: ask for one by name, as in n.embedding.
type Node kv.Node

// An Edge is an edge that a query returns.
type Edge kv.Edge

// A Path is a path that a query returns. Edges[i] joins Nodes[i] and Nodes[i+1], in either direction.
type Path struct {
	Nodes []Node
	Edges []Edge
}

// MarshalJSON writes {"kind": "node", "id", "labels", "props"}.
func (n Node) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Kind   string   `json:"kind"`
		ID     string   `json:"id"`
		Labels []string `json:"labels"`
		Props  kv.Props `json:"props"`
	}{"node", n.ID, append([]string{}, n.Labels...), propsOrEmpty(n.Props)})
}

// MarshalJSON writes {"kind": "edge", "id", "from", "to", "type", "props"}, with "weight" and "time" if it has them.
func (e Edge) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Kind   string    `json:"kind"`
		ID     kv.EdgeID `json:"id"`
		From   string    `json:"from"`
		To     string    `json:"to"`
		Type   string    `json:"type"`
		Weight *float64  `json:"weight,omitempty"`
		Time   time.Time `json:"time,omitzero"`
		Props  kv.Props  `json:"props"`
	}{"edge", e.ID, e.From, e.To, e.Type, e.Weight, e.Time, propsOrEmpty(e.Props)})
}

// MarshalJSON writes {"kind": "path", "nodes", "edges"}.
func (p Path) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Kind  string `json:"kind"`
		Nodes []Node `json:"nodes"`
		Edges []Edge `json:"edges"`
	}{"path", p.Nodes, append([]Edge{}, p.Edges...)})
}

func propsOrEmpty(props kv.Props) kv.Props {
	if props == nil {
		return kv.Props{}
	}
	return props
}

// export returns a value in the form in which users get it, sharing nothing with the query.
func (r *reader) export(value any) (_ any, err error) {
	switch value := value.(type) {
	case cypher.Node:
		return r.exportNode(value)
	case cypher.Edge:
		return r.exportEdge(value)
	case cypher.Path:
		var path Path
		if path.Nodes, err = exportAll(value.Nodes, r.exportNode); err == nil {
			path.Edges, err = exportAll(value.Edges, r.exportEdge)
		}
		return path, err
	case []any:
		return exportAll(value, r.export)
	case map[string]any:
		entries := maps.Clone(value)
		for key, entry := range value {
			if entries[key], err = r.export(entry); err != nil {
				return nil, err
			}
		}
		return entries, nil
	case []float32:
		return slices.Clone(value), r.env.Spend(4 * int64(len(value)))
	case string:
		return value, r.env.Spend(int64(len(value)))
	}
	return value, r.env.Spend(exportedBytes)
}

const exportedBytes = 16

func exportAll[From, To any](values []From, export func(From) (To, error)) (all []To, err error) {
	all = make([]To, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		all[i], err = export(values[i])
	}
	return all, err
}

func (r *reader) exportNode(number cypher.Node) (node Node, err error) {
	if node.ID, err = r.snapshot.ID(uint32(number)); err != nil {
		return Node{}, err
	}
	if node.Labels, err = r.Labels(number); err != nil {
		return Node{}, err
	}
	node.Props, err = r.snapshot.OrdinaryProps(uint32(number))
	return node, cmp.Or(err, r.spendOnProps(node.Props))
}

func (r *reader) exportEdge(edge cypher.Edge) (Edge, error) {
	whole, err := r.snapshot.EdgeOf(edge.Owner, edge.Arc)
	return Edge(whole), cmp.Or(err, r.spendOnProps(whole.Props))
}

func (r *reader) spendOnProps(props map[string]any) error {
	bytes, err := r.env.Size(props)
	return cmp.Or(err, r.env.Spend(bytes), r.ctx.Err())
}
