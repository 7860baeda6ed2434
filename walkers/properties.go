package walkers

import (
	"math"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Directed reports whether edges are followed one way only.
func (g *Graph) Directed() bool { return g.selection.Direction != kv.Both }

// Numbers returns the value of a numeric node property at each vertex, and NaN where it has none.
func (g *Graph) Numbers(property string) ([]float64, error) {
	numbers := make([]float64, g.Len())
	for vertex := range numbers {
		numbers[vertex] = math.NaN()
	}
	return numbers, g.snapshot.PropertyValues(property, g.members.set(), func(node uint32, value any) error {
		vertex, _ := g.Vertex(node)
		switch value := value.(type) {
		case int64:
			numbers[vertex] = float64(value)
		case float64:
			numbers[vertex] = value
		default:
			id, err := g.snapshot.ID(node)
			if err != nil {
				return err
			}
			return refusal.Errorf("node %q has %q = %.40v, which is not a number", id, property, value)
		}
		return nil
	})
}
