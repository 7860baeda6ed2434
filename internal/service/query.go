package service

import (
	"context"
	"encoding/json"
	"iter"
	"strings"

	"github.com/cairn/cairn/internal/jsonvalue"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// A Query is read-only Cypher.
type Query struct {
	Text   string `json:"query"`
	Params Props  `json:"params,omitempty" doc:"The values of the $names in the query."`
	Limit  int    `json:"limit,omitempty" doc:"Stop after this many rows."`

	// MemoryBytes is [query.Result.MemoryBytes]. A server sets it itself.
	MemoryBytes int64 `json:"-"`
}

// A Result is a [query.Result], wherever the query runs.
type Result struct {
	Columns []string
	Rows    iter.Seq2[[]any, error]
	// Notes lists likely slips in the query.
	Notes []string
}

// A Table is a whole [Result] in JSON.
type Table struct {
	Columns []string          `json:"columns"`
	Rows    []json.RawMessage `json:"rows" doc:"Each is a list with a value for each column."`
	Notes   []string          `json:"notes,omitempty" doc:"Likely slips in the query."`
}

// Query parses a query, which runs when its rows are ranged over.
func (l Local) Query(ctx context.Context, request Query) (Result, error) {
	if request.Limit < 0 {
		return Result{}, refusal.Errorf("limit must not be negative")
	}
	result, err := l.DB.Query(ctx, request.Text, query.Params(request.Params))
	if err != nil {
		return Result{}, err
	}
	result.MemoryBytes = request.MemoryBytes
	rows := func(yield func([]any, error) bool) {
		count := 0
		for row, err := range result.Rows() {
			if count++; !yield(row, err) || count == request.Limit {
				return
			}
		}
	}
	return Result{result.Columns, rows, result.Doubts()}, nil
}

// The keys of the objects that stand for what only a query returns. A map is wrapped if it could be taken for one.
const (
	nodeKey = "$node"
	edgeKey = "$edge"
	pathKey = "$path"
	mapKey  = "$map"
)

type path struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
}

// AppendValue writes a value, or a row of them, so that [ParseValue] gives it back.
func AppendValue(to []byte, value any) (_ []byte, err error) {
	switch typed := value.(type) {
	case []any:
		return jsonvalue.AppendList(to, typed, AppendValue)
	case map[string]any:
		for key := range typed {
			if len(typed) == 1 && strings.HasPrefix(key, "$") {
				return jsonvalue.Append(to, map[string]any{mapKey: Props(typed)})
			}
		}
		return appendObject(to, typed)
	case query.Node:
		value = map[string]any{nodeKey: NodeOf(kv.Node(typed))}
	case query.Edge:
		value = map[string]any{edgeKey: EdgeOf(kv.Edge(typed))}
	case query.Path:
		p := path{Edges: []Edge{}}
		for _, node := range typed.Nodes {
			p.Nodes = append(p.Nodes, NodeOf(kv.Node(node)))
		}
		for _, edge := range typed.Edges {
			p.Edges = append(p.Edges, EdgeOf(kv.Edge(edge)))
		}
		value = map[string]any{pathKey: p}
	}
	return jsonvalue.Append(to, value)
}

// decodeObject is the inverse of [AppendValue] for an object that is no stored value.
func decodeObject(object map[string]any) (any, error) {
	switch wrapped, isMap := object[mapKey].(map[string]any); {
	case len(object) != 1:
	case isMap:
		object = wrapped
	case object[nodeKey] != nil:
		node, err := jsonvalue.Convert[Node](object[nodeKey])
		return query.Node(node.Stored()), err
	case object[edgeKey] != nil:
		edge, err := jsonvalue.Convert[Edge](object[edgeKey])
		return query.Edge(edge.Stored()), err
	case object[pathKey] != nil:
		p, err := jsonvalue.Convert[path](object[pathKey])
		var decoded query.Path
		for _, node := range p.Nodes {
			decoded.Nodes = append(decoded.Nodes, query.Node(node.Stored()))
		}
		for _, edge := range p.Edges {
			decoded.Edges = append(decoded.Edges, query.Edge(edge.Stored()))
		}
		return decoded, err
	}
	return object, decodeMembers(object)
}
