// Package index finds nodes: by the nearness of their vectors, and by the values of their properties. It serves
// packages cairn, query and embedder, and applications need none of it.
//
// Both kinds of index are a base, which is built in one go, stored in Pebble and never changed, and a delta of the
// nodes that have changed since, which package kv records in every commit. A search takes the changed nodes from the
// delta and the rest from the base, so it sees exactly its snapshot or transaction. [Refresh] folds a large delta into
// a new base.
//
// The vector index holds eight-bit codes, grouped into cells by a tree of centroids and linked by a proximity graph.
// A search descends the tree and walks the graph or, under a narrow filter, scans cells from the nearest on. Whatever
// might be among the best is then scored exactly. How far a search must look for a recall of 0.99 is measured on the
// data itself when the index is built.
//
// A vector index need not fit in memory. Its build then goes through a temporary file in parts, as [Work] and
// [VectorNeeds] describe, and a [Cache] holds as many of its pages as fit, which changes no answer.
package index
