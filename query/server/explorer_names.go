package server

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv"
)

// A mention is a node as the page lists it.
type mention struct {
	ID     string `json:"id"`
	Name   string `json:"name"` // its id if it has none
	Number uint32 `json:"number"`
}

// A namer gives the nodes of a snapshot the names that people know them by.
type namer struct {
	s          *cairn.Snapshot
	properties []string // those that hold names, the likeliest first
}

func newNamer(s *cairn.Snapshot) namer {
	n, properties := namer{s: s}, slices.Sorted(maps.Keys(s.Stats().Properties))
	plain := strings.NewReplacer("_", "", " ", "")
	for _, usual := range []string{"name", "title", "displayname", "fullname", "username"} {
		for _, property := range properties {
			if strings.EqualFold(plain.Replace(property), usual) {
				n.properties = append(n.properties, property)
			}
		}
	}
	return n
}

const maxNameRunes = 120

func (n namer) mention(node uint32) (mention, error) {
	id, err := n.s.ID(node)
	if err != nil {
		return mention{}, err
	}
	for _, property := range n.properties {
		value, err := n.s.Property(node, property)
		if name, _ := value.(string); name != "" || err != nil {
			return mention{id, shorten(name, maxNameRunes), node}, err
		}
	}
	return mention{id, shorten(id, maxNameRunes), node}, nil
}

func (n namer) mentionID(id string) (mention, error) {
	node, err := n.s.Number(id)
	if err != nil {
		return mention{}, err
	}
	return n.mention(node)
}

func (n namer) mentionIDs(ids []string) (mentions []mention, err error) {
	mentions = make([]mention, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		mentions[i], err = n.mentionID(ids[i])
	}
	return mentions, err
}

// A landmark is a node with its number of edges, by which the page decides how much attention it gets.
type landmark struct {
	mention
	Degree int `json:"degree"` // counted up to maxDegree
}

const maxDegree = 10_000

// errEnough ends a scan early.
var errEnough = errors.New("enough")

func (n namer) landmarks(ctx context.Context, nodes []uint32) ([]landmark, error) {
	marks := make([]landmark, len(nodes))
	for i, node := range nodes {
		degree := 0
		err := n.s.Arcs(node, node, kv.Both, nil, func(_ uint32, arcs []kv.Arc) error {
			if degree += len(arcs); degree >= maxDegree {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
		marks[i].Degree = min(degree, maxDegree)
		if marks[i].mention, err = n.mention(node); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return marks, nil
}

func shorten(text string, runes int) string {
	for at := range text {
		if runes--; runes < 0 {
			return text[:at] + "…"
		}
	}
	return text
}
