package kv

import "slices"

// What an embedder learned besides the vectors is kept in their space, so that the two come and go together. It is cut
// into pieces, which take the numbers above all nodes.
const modelPieceBytes = 1 << 20

// SetModel stores bytes with the draft's vectors, which must have been set. It can be called once.
func (d *Draft) SetModel(model []byte) error {
	if d.column == nil {
		return invalid("a model needs vectors to belong to")
	}
	return d.stage.write(func(to sink) error {
		number := uint32(maxNodes)
		for piece := range slices.Chunk(model, modelPieceBytes) {
			if err := to.Set(vectorKey(d.column.Space, number), piece); err != nil {
				return err
			}
			number++
		}
		return nil
	})
}

// Model returns what [Draft.SetModel] stored with a vector property, or nil.
func (s *Snapshot) Model(property string) (model []byte, err error) {
	column, err := s.column(property)
	if err != nil {
		return nil, err
	}
	err = s.scan(span{vectorKey(column.Space, maxNodes), spaceSpan(column.Space).end}, func(_, piece []byte) error {
		model = append(model, piece...)
		return nil
	})
	return model, err
}
