package plot

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

const markup = `<script>alert("x")</script> & $x$`

func library(tb testing.TB) *kv.DB {
	tb.Helper()
	vectors, nodes := blobs(80, 30, 2), make([]kv.Node, 80)
	for i := range nodes {
		nodes[i] = kv.Node{ID: fmt.Sprint(i), Labels: []string{[]string{"Book", "Film"}[i%2]}, Props: kv.Props{
			"v": vectors.At(i), "number": i, "day": time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC), "stars": 8 + i%4,
			"words": kv.Sparse{Indexes: []uint32{uint32(i % 7)}, Values: []float32{1}}, "skewed": max(i-60, 0),
		}}
		if i < 50 {
			nodes[i].Props["note"] = []string{markup, "a\x00b\nc"}[i%2]
		}
	}
	return testgraph.Open(tb, nodes, nil)
}

func tryDraw(ctx context.Context, db *kv.DB, m Map) (drawing Drawing, err error) {
	err = db.View(func(s *kv.Snapshot) error {
		drawing, err = m.Draw(ctx, s, walkers.Resources{})
		return err
	})
	return drawing, err
}

// texts returns what a figure says, as an XML parser reads it.
func texts(tb testing.TB, figure Figure) []string {
	tb.Helper()
	var svg bytes.Buffer
	testgraph.Must(tb, figure.WriteSVG(&svg))
	var document struct {
		Texts []string `xml:"g>text"`
	}
	testgraph.Must(tb, xml.Unmarshal(svg.Bytes(), &document))
	return document.Texts
}

func TestLegends(t *testing.T) {
	db := library(t)
	for _, c := range []struct {
		m    Map
		want string
	}{
		{Map{Color: "label"}, "label|Book|40|Film|40"},
		{Map{Color: "label", Labels: []string{"Film"}}, "PCA of 40 nodes|label|Film|40"},
		{Map{Color: "note"}, "note|" + markup + "|25|a b c|25|no value|30"},
		{Map{Color: "stars"}, "stars|8|20|9|20|10|20|11|20"},
		{Map{Color: "number"}, "|60 to 69|10|70 to 79|10"},
		{Map{Color: "skewed"}, "skewed|0|61|1 to 3|3|"},
		{Map{Color: "day"}, "day|2020-01-01 to 2020-01-10|10|"},
		{Map{Color: "number", Categorical: true}, "|15|1|64 more|64"},
		{Map{Sample: 10, Title: markup}, markup + "|PCA of a random sample of 10 of 80 nodes"},
	} {
		c.m.Property, c.m.Layout = "v", PCA
		drawing, err := tryDraw(t.Context(), db, c.m)
		testgraph.Must(t, err)
		if got := strings.Join(texts(t, drawing.Figure), "|"); !strings.Contains(got, c.want) {
			t.Errorf("the map says %q, want %q in it", got, c.want)
		}
	}
}

func TestGroupsLieApartInThePicture(t *testing.T) {
	drawing, err := tryDraw(t.Context(), library(t), Map{Property: "v", Color: "label", Layout: PCA})
	testgraph.Must(t, err)
	var file bytes.Buffer
	testgraph.Must(t, drawing.WritePNG(&file))
	picture, err := png.Decode(&file)
	testgraph.Must(t, err)
	columns := map[color.Color][]int{}
	for x := range 2 * (margin + mapSide) {
		for y := range picture.Bounds().Dy() {
			if c := color.NRGBAModel.Convert(picture.At(x, y)); c == distinct[0] || c == distinct[1] {
				columns[c] = append(columns[c], x)
			}
		}
	}
	books, films := columns[distinct[0]], columns[distinct[1]]
	if len(books) == 0 || len(films) == 0 || slices.Max(books) > slices.Min(films) && slices.Max(films) > slices.Min(books) {
		t.Errorf("the %d pixels of books and the %d of films are not side by side", len(books), len(films))
	}
}

func TestMapRefusals(t *testing.T) {
	db := library(t)
	for words, m := range map[string]Map{
		"one thing":                {Property: "v", Features: []string{"words"}},
		"tsne or pca":              {Property: "v", Layout: "umap"},
		"the sample must":          {Property: "v", Sample: MaxSample + 1},
		"the perplexity":           {Property: "v", Perplexity: math.NaN()},
		`"v" holds vectors`:        {Property: "v", Color: "v"},
		`"words" holds vectors`:    {Features: []string{"words"}, Color: "words"},
		"no node has the property": {Property: "v", Color: "colour"},
		"no node has the label":    {Property: "v", Labels: []string{"Song"}},
	} {
		_, err := tryDraw(t.Context(), db, m)
		testgraph.Fails(t, err, kv.ErrInvalid, words)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := tryDraw(cancelled, db, Map{Property: "v"})
	testgraph.Fails(t, err, context.Canceled)
}

func TestChart(t *testing.T) {
	chart := Chart{
		Setting: "dim", Metric: "accuracy", Values: []string{"8", "16"},
		Curves: []Curve{{markup, []float64{70, 80}}}, Levels: []Level{{"near", 66}, {"far", 10}},
	}
	figure, err := chart.Draw()
	testgraph.Must(t, err)
	got := strings.Join(texts(t, figure), "|")
	for _, want := range []string{"dim|8|16", "66|68|70|72|74|76|78|80", markup, "near|66.0|far|↓ 10.0"} {
		if !strings.Contains(got, want) {
			t.Errorf("the chart says %q, want %q in it", got, want)
		}
	}
	chart.Levels[0].Score = math.NaN()
	_, err = chart.Draw()
	testgraph.Fails(t, err, kv.ErrInvalid, "finite")
	chart.Values = nil
	_, err = chart.Draw()
	testgraph.Fails(t, err, kv.ErrInvalid, "2 scores for 0 values")
}
