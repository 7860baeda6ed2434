package plot

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

func TestAnAnimationGoesFromThePlaneToTheEndOrStopsWhenTold(t *testing.T) {
	testgraph.Must(t, library(t).View(func(s *kv.Snapshot) error {
		film := func(layout Layout, stop error) (frames []Frame) {
			err := Map{Property: "v", Layout: layout, Sample: 50}.Animate(t.Context(), s, walkers.Resources{}, func(f Frame) error {
				frames = append(frames, f)
				return stop
			})
			testgraph.Equal(t, "error", err, stop)
			return frames
		}
		plane, frames := film(PCA, nil), film(TSNE, nil)
		last := frames[len(frames)-1]
		testgraph.Equal(t, "first frame", frames[0].XY, plane[0].XY)
		testgraph.Equal(t, "done", []float64{plane[0].Done, frames[0].Done, frames[len(frames)/2].Done, last.Done}, []float64{1, 0, 0.5, 1})
		testgraph.Equal(t, "sizes", []int{len(last.Nodes), len(last.XY), last.Total}, []int{50, 100, 80})
		testgraph.Equal(t, "unmoved", slices.Equal(last.XY, frames[0].XY), false)
		testgraph.Equal(t, "frames until stopped", len(film(TSNE, errors.New("enough"))), 1)
		return nil
	}))
}

func TestGroupsSayTheirKind(t *testing.T) {
	testgraph.Must(t, library(t).View(func(s *kv.Snapshot) error {
		for color, want := range map[string]string{"stars": "11 value 20", "number": "70 to 79 range 10", "note": "no value rest 30"} {
			groups, err := Map{Color: color}.Groups(s, s.NodeSet().ToArray())
			testgraph.Must(t, err)
			last := groups[len(groups)-1]
			testgraph.Equal(t, color, fmt.Sprint(last.Name, " ", last.Kind, " ", len(last.Rows)), want)
		}
		_, err := Map{Color: "v"}.Groups(s, nil)
		testgraph.Fails(t, err, kv.ErrInvalid, "holds vectors")
		return nil
	}))
}
