package kv

// A VectorSource gives the vectors of many nodes, which need not be in memory. It is safe for concurrent use.
type VectorSource interface {
	// Shape returns the nodes, in ascending order, and the dimension of their vectors.
	Shape() (nodes []uint32, dim int)
	// Rows returns the vectors of nodes[from:to], end to end. It may grow room and put them there. They must not be
	// modified.
	Rows(from, to int, room *[]float32) ([]float32, error)
}

// Vectors are a [VectorSource] in memory.
type Vectors struct {
	Nodes []uint32 // ascending
	Dim   int
	Data  []float32 // a row for each node
}

// Row returns the vector of Nodes[i].
func (v Vectors) Row(i int) []float32 { return v.Data[i*v.Dim : (i+1)*v.Dim : (i+1)*v.Dim] }

// Shape implements [VectorSource].
func (v Vectors) Shape() (nodes []uint32, dim int) { return v.Nodes, v.Dim }

// Rows implements [VectorSource].
func (v Vectors) Rows(from, to int, _ *[]float32) ([]float32, error) {
	if len(v.Data) != len(v.Nodes)*v.Dim {
		return nil, invalid("%d numbers are not %d vectors of %d dimensions", len(v.Data), len(v.Nodes), v.Dim)
	}
	return v.Data[from*v.Dim : to*v.Dim], nil
}
