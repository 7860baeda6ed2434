// Package cairn is an embedded graph database that can say which nodes are alike.
//
// [Open] a database, and write nodes and edges with [DB.Update] or, in bulk, [DB.Load]. [DB.Embed] trains a vector for
// each node and stores it as a property. [DB.Similar] finds the nodes with the nearest vectors, among those that meet
// any conditions on labels, properties and edges. An application can also store and search vectors of its own: any
// []float32 property is one.
//
// There is one writer at a time, and a write is atomic and on disk when it returns. Readers hold snapshots and never
// wait. Training and index builds run beside both. One process opens a database at a time.
//
// This package joins the others: [kv] stores the graph, [walkers] walks it, [embedder] has the methods, [index] the
// indexes, and [query] the searches. Package graphio, under kv, reads and writes files.
package cairn
