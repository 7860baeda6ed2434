package cairn_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv"
)

// contents lists all that a database holds, a thing a line.
func contents(db *cairn.DB) (string, error) {
	var text strings.Builder
	lines := json.NewEncoder(&text)
	err := db.View(func(s *cairn.Snapshot) error {
		for _, labels := range [][]string{nil, {kv.HyperedgeLabel}} {
			for node, err := range s.Nodes(labels...) {
				if err != nil {
					return err
				}
				edges, err := s.Edges(node.ID, cairn.Out)
				if err = errors.Join(err, lines.Encode([]any{node.ID, node.Labels, node.Props})); err != nil {
					return err
				}
				for _, edge := range edges {
					if err := lines.Encode([]any{edge.From, edge.Type, edge.To, edge.Weight, edge.Time, edge.Props}); err != nil {
						return err
					}
				}
			}
		}
		_, err := fmt.Fprintln(&text, "indexes:", s.IndexedProperties())
		return err
	})
	return text.String(), err
}

func checkAll(db *cairn.DB) error {
	return db.View(func(s *cairn.Snapshot) error { return s.Check(context.Background(), nil) })
}
