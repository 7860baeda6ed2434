// Package embedder trains node vectors, and writes them back as a property.
//
// A [Method] is a struct of settings, such as [DeepWalk] or [Node2Vec]. [Embed] runs one on a snapshot and publishes
// the result atomically, with a [Provenance] that says how it was made.
//
// The same database contents, settings, seed and instruction set give the same bytes on any number of threads.
package embedder
