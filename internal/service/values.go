package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/jsonvalue"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Props are named values that keep their types in JSON, in the way of package [jsonvalue].
type Props map[string]any

// MarshalJSON writes the names in alphabetical order.
func (p Props) MarshalJSON() ([]byte, error) { return appendObject(nil, p) }

// UnmarshalJSON keeps whole numbers whole.
func (p *Props) UnmarshalJSON(data []byte) error {
	if err := parse(data, (*map[string]any)(p)); err != nil {
		return err
	}
	return decodeMembers(*p)
}

// ParseValue reads one value.
func ParseValue(data []byte) (any, error) {
	var parsed any
	if err := parse(data, &parsed); err != nil {
		return nil, err
	}
	return jsonvalue.Decode(parsed, decodeOther)
}

func parse(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func decodeMembers(object map[string]any) (err error) {
	for name, member := range object {
		if object[name], err = jsonvalue.Decode(member, decodeOther); err != nil {
			return fmt.Errorf("in %.80q: %w", name, err)
		}
	}
	return nil
}

func decodeOther(parsed any) (any, error) {
	object, isObject := parsed.(map[string]any)
	if !isObject {
		return nil, refusal.Errorf("the integer %.80s does not fit in 64 bits; put it in quotes", parsed)
	}
	return decodeObject(object)
}

func appendObject(to []byte, object map[string]any) (_ []byte, err error) {
	to = append(to, '{')
	for i, name := range slices.Sorted(maps.Keys(object)) {
		if i > 0 {
			to = append(to, ',')
		}
		to, _ = jsonvalue.Append(to, name) // A string always encodes.
		if to, err = AppendValue(append(to, ':'), object[name]); err != nil {
			return nil, err
		}
	}
	return append(to, '}'), nil
}

// A Node is a [kv.Node] in JSON.
type Node struct {
	ID     string   `json:"id"`
	Labels []string `json:"labels" required:"false"`
	Props  Props    `json:"properties" required:"false"`
}

// NodeOf converts a node.
func NodeOf(n kv.Node) Node { return Node{n.ID, orEmpty(n.Labels), Props(n.Props)} }

// Stored is the inverse of [NodeOf].
func (n Node) Stored() kv.Node { return kv.Node{ID: n.ID, Labels: n.Labels, Props: kv.Props(n.Props)} }

// A NodePage is one part of a list of nodes.
type NodePage struct {
	Nodes []Node `json:"nodes"`
	Total uint64 `json:"total" doc:"On all pages."`
	Next  uint32 `json:"next,omitempty" doc:"Present if there is another page."`
}

// An Edge is a [kv.Edge] in JSON.
type Edge struct {
	ID     kv.EdgeID `json:"id,omitzero" doc:"The edge's handle. It is ignored on adding."`
	From   string    `json:"from"`
	To     string    `json:"to"`
	Type   string    `json:"type,omitempty"`
	Weight *float64  `json:"weight,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	Props  Props     `json:"properties" required:"false"`
}

// EdgeOf converts an edge.
func EdgeOf(e kv.Edge) Edge {
	return Edge{e.ID, e.From, e.To, e.Type, e.Weight, e.Time, Props(e.Props)}
}

// Stored is the inverse of [EdgeOf].
func (e Edge) Stored() kv.Edge {
	return kv.Edge{ID: e.ID, From: e.From, To: e.To, Type: e.Type, Weight: e.Weight, Time: e.Time, Props: kv.Props(e.Props)}
}

// orEmpty makes a nil list encode as [] and not as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// A Vector is a list of numbers, in which a null is an error and not 0: JavaScript writes NaN that way.
type Vector []float32

// UnmarshalJSON reads a list of numbers.
func (v *Vector) UnmarshalJSON(data []byte) error {
	if data[0] == '[' && bytes.Contains(data, []byte("null")) {
		return refusal.Errorf("a vector has a null among its numbers")
	}
	return json.Unmarshal(data, (*[]float32)(v))
}

// Texts is a list of strings. In JSON, a lone string stands for a list of one.
type Texts []string

// UnmarshalJSON reads a string or a list of them.
func (t *Texts) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*[]string)(t))
	}
	*t = Texts{""}
	return json.Unmarshal(data, &(*t)[0])
}
