package plot

import (
	"math"
	"slices"
	"strconv"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cairn/cairn/internal/refusal"
)

// A Chart shows how a score depends on a setting. The setting's values are spaced evenly, in the order given, so
// that doublings and words suit it as well as equal steps.
type Chart struct {
	Title, Caption  string
	Setting, Metric string // the names of the axes
	Values          []string
	Curves          []Curve
	Levels          []Level
}

// A Curve has a score for each of the chart's values.
type Curve struct {
	Name   string
	Scores []float64
}

// A Level is a score that does not depend on the setting, such as a baseline's.
type Level struct {
	Name  string
	Score float64
}

// Draw lays the chart out. A level so far below the curves that it would flatten them is only listed in the legend.
func (c Chart) Draw() (Figure, error) {
	low, high, err := c.span()
	if err != nil {
		return Figure{}, err
	}
	p := c.frame()
	figure := Figure{title: c.Title, caption: c.Caption, size: vg.Point{X: 460, Y: 320}, body: p.Draw}
	for i, curve := range c.Curves {
		places, hue := make(plotter.XYs, len(curve.Scores)), distinct[i%len(distinct)]
		for at, y := range curve.Scores {
			places[at] = plotter.XY{X: float64(at), Y: y}
		}
		line := &plotter.Line{XYs: places, LineStyle: draw.LineStyle{Color: hue, Width: 2}}
		dots := &plotter.Scatter{XYs: places, GlyphStyle: dot(hue, 3.5)}
		p.Add(line, dots)
		figure.keys = append(figure.keys, key{name: curve.Name, marks: []gonum.Thumbnailer{line, dots}})
	}
	floor := low - max(2*(high-low), 0.15*math.Abs(high))
	for i, level := range c.Levels {
		k := key{name: level.Name, remark: strconv.FormatFloat(level.Score, 'f', 1, 64)}
		if level.Score < floor {
			k.remark = "↓ " + k.remark
		} else {
			style := draw.LineStyle{Color: distinct[(len(c.Curves)+i)%len(distinct)], Width: 1.2, Dashes: []vg.Length{5, 3}}
			line := &plotter.Line{XYs: plotter.XYs{{X: p.X.Min, Y: level.Score}, {X: p.X.Max, Y: level.Score}}, LineStyle: style}
			p.Add(line)
			k.marks = []gonum.Thumbnailer{line}
		}
		figure.keys = append(figure.keys, k)
	}
	room := max(0.06*(p.Y.Max-p.Y.Min), 0.01*math.Abs(high), 1e-6)
	p.Y.Min, p.Y.Max = p.Y.Min-room, p.Y.Max+room
	return figure, nil
}

// span checks the chart, and returns the range of its curves.
func (c Chart) span() (low, high float64, err error) {
	var scores []float64
	for _, curve := range c.Curves {
		if len(curve.Scores) != len(c.Values) {
			return 0, 0, refusal.Errorf("the curve %q has %d scores for %d values", curve.Name, len(curve.Scores), len(c.Values))
		}
		scores = append(scores, curve.Scores...)
	}
	if len(scores) == 0 {
		return 0, 0, refusal.Errorf("a chart needs a curve with at least one value")
	}
	low, high = slices.Min(scores), slices.Max(scores)
	for _, level := range c.Levels {
		scores = append(scores, level.Score)
	}
	if plotter.CheckFloats(scores...) != nil {
		return 0, 0, refusal.Errorf("a chart's scores must be finite")
	}
	return low, high, nil
}

// roundTicks steps by 1, 2 or 5 times a power of ten. gonum's own ticks label as few as two values.
func roundTicks(low, high float64) (ticks []gonum.Tick) {
	const most = 9
	power := math.Floor(math.Log10((high - low) / most))
	step := math.Pow(10, power)
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	decimals := max(0, -int(math.Floor(math.Log10(step)+1e-9)))
	for i := range most + 1 {
		if value := (math.Ceil(low/step) + float64(i)) * step; value <= high {
			ticks = append(ticks, gonum.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', decimals, 64)})
		}
	}
	return ticks
}

// frame returns the axes and the grid.
func (c Chart) frame() *gonum.Plot {
	p := gonum.New()
	var ticks gonum.ConstantTicks
	for at, value := range c.Values {
		ticks = append(ticks, gonum.Tick{Value: float64(at), Label: legible(value, 12)})
	}
	p.X.Tick.Marker, p.X.Min, p.X.Max = ticks, -0.3, float64(len(c.Values))-0.7
	p.Y.Tick.Marker = gonum.TickerFunc(roundTicks)
	p.X.Label.Text, p.Y.Label.Text = legible(c.Setting, maxKeyLetters), legible(c.Metric, maxKeyLetters)
	for _, axis := range []*gonum.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = keyStyle.Font, lettering(10, ink).Font
		axis.Label.Padding, axis.Padding = 6, 0
	}
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: rgb(0xE6E6E6), Width: 0.5}})
	return p
}
