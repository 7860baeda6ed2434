package cairn

import "context"

// Place gives each of the nodes with the given ids a vector in the embedding in property, or a new one, from the
// trained model and the edges and attributes that the node has by now. So a new node is searchable at commit. It
// returns [ErrNoVector], and writes nothing, if the model has nothing to go by for one of them.
func (tx *Tx) Place(ctx context.Context, property string, ids ...string) error {
	return tx.db.placer.Place(ctx, tx.Tx, property, ids...)
}

// VectorFor returns the vector that a node would get from [Tx.Place] if it were added with the given edges, each of
// which must join it to a stored node. It stores nothing. Search from the result with query.Near.
func (s *Snapshot) VectorFor(ctx context.Context, property string, node Node, edges ...Edge) ([]float32, error) {
	return s.db.placer.VectorFor(ctx, s.Snapshot, property, node, edges)
}
