// Package aim is what a search and an embedding's model say to each other, so that neither imports the other.
package aim

import "github.com/RoaringBitmap/roaring/v2"

// A Question is what a search wants to know about some nodes, all of which have a vector.
type Question struct {
	// Nodes is the liked nodes and then the disliked ones.
	Nodes []uint32
	// Linking asks what each is likeliest to be linked to, and Completing what is likeliest to form a hyperedge with all
	// of them. Otherwise the question is what they are like.
	Linking    bool
	Completing bool
	// Type is the edge type to judge by, if any.
	Type string
	// Among, unless nil, holds all nodes that may be found. It must not be modified.
	Among *roaring.Bitmap
	// Labelled says that the search itself has chosen the labels to find.
	Labelled bool
}

// An Aim is the search that answers a [Question].
type Aim struct {
	// Property is the vector property to search.
	Property string
	// Vectors stand in for the nodes, one each. To complete a hyperedge there may be one for all.
	Vectors [][]float32
	// Among, unless nil, holds all nodes that can be an answer. Like questions should get the same set, not a copy.
	Among *roaring.Bitmap
	// Foreign says that the vectors are unlike those that are searched.
	Foreign bool
	// Rescore, if set, is the true score of a node, which the vectors only hint at. Higher is better.
	Rescore func(node uint32) (float32, error)
}
