package server

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
)

// Ids go in the query string. In a path, "a/b" and ".." would not survive every client and proxy.
func (h *Handler) addReads() {
	route(h, "GET /v1/node", "Read a node", inSnapshot(h, readNode))
	route(h, "GET /v1/nodes", "List nodes, oldest first", inSnapshot(h, h.listNodes))
	route(h, "GET /v1/edge", "Read an edge", inSnapshot(h, readEdge))
	route(h, "GET /v1/edges", "List the edges of a node, outgoing ones first", inSnapshot(h, h.listEdges))
	route(h, "GET /v1/hyperedge", "Read a hyperedge", inSnapshot(h, readHyperedge))
}

func inSnapshot[In, Out any](h *Handler, read func(context.Context, *cairn.Snapshot, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		return service.View(h.db, func(s *cairn.Snapshot) (Out, error) { return read(ctx, s, in) })
	}
}

type nodeRequest struct {
	ID      string `json:"id"`
	Vectors bool   `json:"vectors,omitempty" doc:"Include dense vectors."`
}

func readNode(_ context.Context, s *cairn.Snapshot, request nodeRequest) (service.Node, error) {
	node, err := s.Node(request.ID)
	return describeNode(node, request.Vectors), err
}

func describeNode(node kv.Node, vectors bool) service.Node {
	maps.DeleteFunc(node.Props, func(_ string, value any) bool {
		_, dense := value.([]float32)
		return dense && !vectors
	})
	return service.NodeOf(node)
}

const defaultPage = 100

type paging struct {
	Limit int    `json:"limit,omitempty" default:"100"`
	After uint32 `json:"after,omitempty" doc:"The next of the page before."`
}

// A page is full at its limit or the server's, or when it holds about half of the largest result.
type page struct{ room, bytes int64 }

func (h *Handler) newPage(p paging) (*page, error) {
	if p.Limit < 0 {
		return nil, refusal.Errorf("limit must not be negative")
	}
	return &page{int64(min(cmp.Or(p.Limit, defaultPage), h.limits.Rows)), h.limits.ResultBytes / 2}, nil
}

func (p *page) full() bool { return p.room == 0 || p.bytes < 0 }

func (p *page) add(names int, props service.Props) {
	const framing = 100
	encoded, _ := props.MarshalJSON() // The reply reports a failure.
	p.room, p.bytes = p.room-1, p.bytes-int64(framing+names+len(encoded))
}

type nodesRequest struct {
	Labels   []string `json:"label,omitempty" doc:"List only nodes with any of these labels."`
	Embedded string   `json:"embedded,omitempty" doc:"List only nodes that have a vector in this property."`
	Vectors  bool     `json:"vectors,omitempty" doc:"Include dense vectors."`
	Bare     bool     `json:"bare,omitempty" doc:"Leave labels and properties empty."`
	paging
}

func (h *Handler) listNodes(ctx context.Context, s *cairn.Snapshot, request nodesRequest) (service.NodePage, error) {
	page, err := h.newPage(request.paging)
	if err != nil {
		return service.NodePage{}, err
	}
	nodes := s.NodeSet(request.Labels...)
	if request.Embedded != "" {
		nodes.And(s.VectorSet(request.Embedded))
	}
	answer, rest := service.NodePage{Nodes: []service.Node{}, Total: nodes.GetCardinality()}, nodes.Iterator()
	for rest.AdvanceIfNeeded(request.After); rest.HasNext() && !page.full(); {
		var node kv.Node
		if request.Bare {
			node.ID, err = s.ID(rest.Next())
		} else {
			node, err = s.NodeAt(rest.Next())
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return service.NodePage{}, err
		}
		described := describeNode(node, request.Vectors)
		page.add(len(node.ID), described.Props)
		answer.Nodes = append(answer.Nodes, described)
	}
	if rest.HasNext() {
		answer.Next = rest.Next()
	}
	return answer, nil
}

type edgeRequest struct {
	ID kv.EdgeID `json:"id"`
}

func readEdge(_ context.Context, s *cairn.Snapshot, request edgeRequest) (service.Edge, error) {
	edge, err := s.Edge(request.ID)
	return service.EdgeOf(edge), err
}

type edgesRequest struct {
	Node      string       `json:"node"`
	Direction kv.Direction `json:"direction,omitempty" doc:"both, out or in."`
	Types     []string     `json:"type,omitempty" doc:"List only edges of these types."`
	paging
}

type edgePage struct {
	Edges []service.Edge `json:"edges"`
	Total uint32         `json:"total" doc:"On all pages."`
	Next  uint32         `json:"next,omitempty" doc:"Present if there is another page."`
}

func (h *Handler) listEdges(ctx context.Context, s *cairn.Snapshot, request edgesRequest) (edgePage, error) {
	page, err := h.newPage(request.paging)
	if err != nil {
		return edgePage{}, err
	}
	node, err := s.Number(request.Node)
	if err != nil {
		return edgePage{}, err
	}
	answer := edgePage{Edges: []service.Edge{}}
	err = s.Arcs(node, node, request.Direction, request.Types, func(_ uint32, arcs []kv.Arc) error {
		for _, arc := range arcs {
			if request.Direction == kv.Both && arc.Incoming() && arc.Node == node {
				continue // This self-loop has come as an outgoing edge.
			}
			if answer.Total++; answer.Total <= request.After || page.full() {
				continue
			}
			edge, err := s.EdgeOf(node, arc)
			if err != nil {
				return err
			}
			page.add(len(edge.From)+len(edge.To)+len(edge.Type), service.Props(edge.Props))
			answer.Edges, answer.Next = append(answer.Edges, service.EdgeOf(edge)), answer.Total
		}
		return ctx.Err()
	})
	if answer.Next == answer.Total {
		answer.Next = 0
	}
	return answer, err
}

type hyperedge struct {
	ID      string        `json:"id,omitempty" doc:"It is ignored on adding."`
	Members []string      `json:"members"`
	Type    string        `json:"type,omitempty"`
	Weight  *float64      `json:"weight,omitempty"`
	Time    time.Time     `json:"time,omitzero"`
	Props   service.Props `json:"properties" required:"false"`
}

type identified struct {
	ID string `json:"id"`
}

func readHyperedge(_ context.Context, s *cairn.Snapshot, request identified) (hyperedge, error) {
	e, err := s.Hyperedge(request.ID)
	return hyperedge{e.ID, e.Members, e.Type, e.Weight, e.Time, service.Props(e.Props)}, err
}
