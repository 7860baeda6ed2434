// Package walkers streams random walks and neighbourhoods from a snapshot, while writes go on.
//
// [Open] gives a [Graph]: the chosen nodes, renumbered from zero as vertices, with the weights of parallel edges
// summed. Its adjacency is decoded once, into memory if it fits and otherwise into a temporary file. [Graph.Walks]
// describes a set of walks, which follow a [Rule], and are made in waves and never held whole.
//
// Every walk has a random stream of its own, so a seed gives the same walks whatever the threads and the memory.
//
// [Graph.Matrix] and [Layered] speak in an internal matrix type. They, [Graph.Layers], [Graph.Along], [Graph.Limit],
// [Graph.Release] and the methods of [Selection] and [Metapaths] are exported for package embedder.
package walkers
