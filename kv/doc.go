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
//
// # For the packages above
//
// An application needs little beyond the types above. [Draft], [Index], [Checkpoint], [ScratchFile], [VectorSource],
// [Snapshot.Without], the marks of placed and rewired nodes, and a Loader's methods for indexes and memory are exported
// for the packages that train, index and import. [Arc] and the methods that take node numbers serve those too, and any
// program that scans a large part of the graph.
package kv
