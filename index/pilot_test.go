package index

import (
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func TestPilotRejectsOnlyNoise(t *testing.T) {
	const dim = 128
	for _, c := range []struct {
		name    string
		centers int
		spread  float64
		want    bool
	}{{"noise", 1, 9, false}, {"faint clusters", 300, 1.3, true}} {
		var r ruler
		s, points := plainSpace(kv.Cosine, dim), newCodeTable(pilotSlots, dim)
		for row, vector := range clustered(1, pilotSlots, dim, c.centers, c.spread) {
			points.set(uint32(row), r.encode(&s, vector, false))
		}
		can, err := navigable(t.Context(), 2, points, dim)
		testgraph.Must(t, err)
		testgraph.Equal(t, c.name+" can be walked", can, c.want)
	}
}
