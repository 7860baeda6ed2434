// Package gonumview lets gonum's graph algorithms run on a Cairn database, and loads gonum graphs into one.
//
// A view reads the adjacency of a snapshot once, at 16 bytes for each end of an edge. So its methods cannot fail, it
// is safe for concurrent use, and it outlives the snapshot.
package gonumview
