package features

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func dot(m linalg.Sparse, a, b int) (sum float32) {
	dense := map[uint32]float32{}
	columns, values := m.Row(a)
	for i, column := range columns {
		dense[column] = values[i]
	}
	columns, values = m.Row(b)
	for i, column := range columns {
		sum += dense[column] * values[i]
	}
	return sum
}

// In each property, node 1 is like node 0 and node 2 is not. Node 39 has nothing.
func TestLikeValuesGetLikeRows(t *testing.T) {
	var nodes []kv.Node
	for i := range 39 {
		far := float32(min(i/2, 1))
		nodes = append(nodes, kv.Node{ID: fmt.Sprint(i), Props: kv.Props{
			"price":  []float64{1e9 + 1, 1e9 + 1.5, 1e300, 1e9 + float64(i)}[min(i, 3)],
			"since":  time.Unix(int64(i+100*int(far)), 0),
			"colour": []string{"red", "sky blue"}[int(far)],
			"title":  fmt.Sprint([]string{"Dune, Messiah ", "dune MESSIAH!", "Emma "}[min(i, 2)], i),
			"tags":   []string{[]string{"a b", "c"}[int(far)], fmt.Sprint(i)},
			"dense":  []float32{1e20, 1e-20 * far, 1 - far},
			"sparse": kv.Sparse{Indexes: []uint32{3, 1<<31 + uint32(far)}, Values: []float32{1e12, 1e-3}},
			"mixed":  []any{1, "one"}[int(far)],
		}})
	}
	db := testgraph.Open(t, append(nodes, kv.Node{ID: "39"}), testgraph.Edges("0>2 1>2"))
	testgraph.Must(t, db.View(func(s *kv.Snapshot) error {
		source := Source{Snapshot: s, Nodes: s.NodeSet().ToArray()}
		for property, kind := range map[string]Kind{
			"price": Number, "since": Number, "colour": Category, "title": Text, "tags": Text, "dense": Vector, "sparse": Vector, Structure: Counts,
		} {
			rows, encoding, err := source.Encode(t.Context(), []string{property})
			testgraph.Must(t, err)
			testgraph.Equal(t, property, encoding.Blocks[0].Kind, kind)
			if self, like, unlike := dot(rows, 0, 0), dot(rows, 0, 1), dot(rows, 0, 2); self < 0.999 || self > 1.001 || like < unlike+0.3 || dot(rows, 39, 39) != 0 {
				t.Errorf("%s: node 0 scores %v with itself, %v with its like and %v with another", property, self, like, unlike)
			}
		}

		rows, encoding, err := source.Encode(t.Context(), []string{"price", "colour", "dense", Structure})
		testgraph.Must(t, err)
		var stored Encoding
		encoded, err := json.Marshal(encoding)
		testgraph.Must(t, err)
		testgraph.Must(t, json.Unmarshal(encoded, &stored))
		alone, err := Source{Snapshot: s, Nodes: []uint32{2}}.Apply(t.Context(), stored)
		testgraph.Must(t, err)
		testgraph.Equal(t, "one node under the stored encoding", fmt.Sprint(alone.Row(0)), fmt.Sprint(rows.Row(2)))

		for property, words := range map[string]string{"mixed": "mixes kinds", "typo": "none of the nodes"} {
			_, _, err = source.Encode(t.Context(), []string{property})
			testgraph.Fails(t, err, kv.ErrInvalid, words)
		}
		return nil
	}))
}
