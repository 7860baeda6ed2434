package graphio

import "github.com/cairn/cairn/kv"

// An edgeQueue gives edges to a loader in batches, and on a second core while the next batch is parsed. Nothing else
// may use the loader until the queue is drained.
type edgeQueue struct {
	loader         *kv.Loader
	filling, spare edgeBatch
	loading        chan error // nil unless spare is being loaded
}

type edgeBatch struct {
	edges []kv.Edge
	lines []int
	bytes int // roughly, of their properties
}

const (
	batchEdges = 8192
	batchBytes = 2 << 20
)

func (q *edgeQueue) add(line int, edge *kv.Edge) error {
	q.filling.edges, q.filling.lines = append(q.filling.edges, *edge), append(q.filling.lines, line)
	if edge.Props != nil {
		for _, value := range edge.Props {
			q.filling.bytes += roughSize(value)
		}
	}
	if len(q.filling.edges) < batchEdges && q.filling.bytes < batchBytes {
		return nil
	}
	if q.loader.Threads() == 1 {
		return q.drain()
	}
	if err := q.wait(); err != nil {
		return err
	}
	q.filling, q.spare, q.loading = q.spare, q.filling, make(chan error, 1)
	go func(done chan<- error) { done <- q.spare.load(q.loader) }(q.loading)
	return nil
}

func (q *edgeQueue) wait() (err error) {
	if q.loading != nil {
		err, q.loading = <-q.loading, nil
	}
	if err != nil {
		q.filling = edgeBatch{}
	}
	return err
}

func (q *edgeQueue) drain() error {
	if err := q.wait(); err != nil || len(q.filling.edges) == 0 {
		return err
	}
	return q.filling.load(q.loader)
}

func (b *edgeBatch) load(loader *kv.Loader) error {
	added, err := loader.AddEdges(b.edges)
	if err != nil {
		err = atLine(b.lines[added], err)
	}
	if b.bytes > 0 { // Otherwise they would stay alive behind a shorter batch.
		clear(b.edges)
	}
	b.edges, b.lines, b.bytes = b.edges[:0], b.lines[:0], 0
	return err
}

func roughSize(value any) int {
	const boxed = 48
	switch value := value.(type) {
	case string:
		return boxed + len(value)
	case []float32:
		return boxed + 4*len(value)
	case []any:
		return boxed * (1 + len(value))
	}
	return boxed
}
