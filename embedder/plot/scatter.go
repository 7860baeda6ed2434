package plot

import (
	"image/color"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dustin/go-humanize"
	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cairn/cairn/internal/random"
)

const mapSide = 540

// scatter draws places at one scale in both directions, without axes, since their numbers mean nothing.
func scatter(title, caption string, places []point, colors coloring) Figure {
	figure := Figure{title: title, caption: caption, size: vg.Point{X: mapSide, Y: mapSide}, heading: colors.heading}
	colorOf := make([]color.NRGBA, len(places))
	for _, g := range colors.groups {
		for _, row := range g.rows {
			colorOf[row] = g.color
		}
		if colors.heading != "" {
			figure.keys = append(figure.keys, key{g.name, humanize.Comma(int64(len(g.rows))), []gonum.Thumbnailer{&plotter.Scatter{GlyphStyle: dot(g.color, 4.5)}}})
		}
	}
	low, high := places[0], places[0]
	for _, p := range places {
		low, high = point{min(low.x, p.x), min(low.y, p.y)}, point{max(high.x, p.x), max(high.y, p.y)}
	}
	radius := max(1, min(5, 110/math.Sqrt(float64(len(places)))))
	scale := (mapSide - 2*radius) / max(high.x-low.x, high.y-low.y, 1e-30)
	figure.body = func(c draw.Canvas) {
		for _, row := range paintingOrder(colorOf) {
			offset := vg.Point{X: vg.Length(scale * (places[row].x - (low.x+high.x)/2)), Y: vg.Length(scale * (places[row].y - (low.y+high.y)/2))}
			c.DrawGlyphNoClip(dot(colorOf[row], vg.Length(radius)), c.Center().Add(offset))
		}
	}
	return figure
}

func dot(c color.Color, radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: c, Radius: radius, Shape: draw.CircleGlyph{}}
}

// paintingOrder puts the greys underneath, and shuffles the rest so that no colour hides another.
func paintingOrder(colors []color.NRGBA) []int {
	depths := map[color.NRGBA]int{missingGrey: 2, otherGrey: 1}
	order := rand.New(new(random.New(0))).Perm(len(colors))
	slices.SortStableFunc(order, func(a, b int) int { return depths[colors[b]] - depths[colors[a]] })
	return order
}
