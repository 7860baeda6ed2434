// Package kv keeps a property graph in Pebble.
//
// A [Node] has a string id, labels and typed properties. An [Edge] is directed and has a type, and may have a weight,
// a time and properties; parallel edges and self-loops are kept. A [Hyperedge] joins any number of nodes.
//
// Read through a [Snapshot] in [DB.View]. Write through a [Tx] in [DB.Update], or in bulk through a [Loader] in
// [DB.Load]. Work that takes long and replaces a whole vector property or index goes through a [Draft].
//
// There is one writer at a time, so transactions are serialisable. A write is atomic, and is on disk before it
// returns or any snapshot sees it. Readers never wait for writers. One process opens a database at a time.
//
// # Node numbers
//
// Inside, a node is a dense uint32 that is never reused. Methods that take or return roaring bitmaps speak in these
// numbers; [Snapshot.Number] and [Snapshot.ID] translate.
package kv
