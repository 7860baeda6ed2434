package embedder

import (
	"fmt"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func TestStruc2VecJoinsTheLikePositionsOfABarbell(t *testing.T) {
	edges := testgraph.Edges("a0>a10 a10>a11 a11>a12 a12>b12 b12>b11 b11>b10 b10>b0")
	for i := range 10 {
		for k := range i {
			edges = append(edges, testgraph.Edges(fmt.Sprintf("a%d>a%d b%[1]d>b%[2]d", i, k))...)
		}
	}
	vectors := embed(t, testgraph.Open(t, nil, edges), Struc2Vec{})
	role := func(id string) string {
		if len(id) == 2 && id[1] != '0' {
			return "clique"
		}
		return id[1:]
	}
	for id := range vectors {
		if got := nearest(vectors, id); role(got) != role(id) {
			t.Errorf("%s is nearest to %s", id, got)
		}
	}
}

func TestStruc2VecJoinsMirrorImages(t *testing.T) {
	var edges []kv.Edge
	for _, edge := range testgraph.Communities(2, 20, 2, 0.2) {
		edges = append(edges, kv.Edge{From: "a" + edge.From, To: "a" + edge.To}, kv.Edge{From: "b" + edge.From, To: "b" + edge.To})
	}
	vectors, mirrored := embed(t, testgraph.Open(t, nil, append(edges, kv.Edge{From: "a0", To: "b0"})), Struc2Vec{}), 0
	for id := range vectors {
		if nearest(vectors, id)[1:] == id[1:] {
			mirrored++
		}
	}
	if mirrored < len(vectors)*9/10 {
		t.Errorf("%d of %d nodes are nearest to their mirror image", mirrored, len(vectors))
	}
}

// Some members share a role, so the image need not be the very nearest.
func TestStruc2VecOnTheMirroredKarateClub(t *testing.T) {
	edges := publicEdges(t, "karate")
	for _, edge := range edges {
		edges = append(edges, kv.Edge{From: "m" + edge.From, To: "m" + edge.To})
	}
	vectors := embed(t, testgraph.Open(t, nil, append(edges, kv.Edge{From: "1", To: "m1"})), Struc2Vec{})
	for id, vector := range vectors {
		if image, has := vectors["m"+id]; has && cosine(vector, image) < cosine(vector, vectors[nearest(vectors, id)])-0.01 {
			t.Errorf("%s has the cosine %.3f with its image, and is nearer to %s", id, cosine(vector, image), nearest(vectors, id))
		}
	}
}
