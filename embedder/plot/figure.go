package plot

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/cairn/cairn/internal/outfile"
	"github.com/cairn/cairn/internal/refusal"
)

// A Figure is a picture with a title above it and a legend beside it.
type Figure struct {
	title, caption string
	size           vg.Point // of the body
	body           func(draw.Canvas)
	heading        string // of the legend
	keys           []key
}

// A key is a line of the legend.
type key struct {
	name, remark string
	marks        []gonum.Thumbnailer
}

// The page, in points.
const (
	margin     = 16
	headHeight = 44
	keyHeight  = 17
	markWidth  = 26
)

var ink, faintInk = rgb(0x222222), rgb(0x707070)

// CheckName says whether a figure can be saved under a name, so that a caller can ask before long work.
func CheckName(path string) error {
	if extension := outfile.Extension(path); extension != ".svg" && extension != ".png" {
		return refusal.Errorf("%s: the name of a picture must end in .svg or .png", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return nil
}

// Save writes the figure as SVG or PNG, by the extension of path. If it fails, it leaves no partial file.
func (f Figure) Save(path string) error {
	if err := CheckName(path); err != nil {
		return err
	}
	if outfile.Extension(path) == ".png" {
		return outfile.Write(path, f.WritePNG)
	}
	return outfile.Write(path, f.WriteSVG)
}

// WritePNG writes the figure at two pixels a point.
func (f Figure) WritePNG(w io.Writer) error {
	canvas := vgimg.NewWith(vgimg.UseWH(f.page()), vgimg.UseDPI(144))
	f.draw(draw.New(canvas))
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

// WriteSVG writes the figure with its text as text.
func (f Figure) WriteSVG(w io.Writer) error {
	canvas := vgsvg.New(f.page())
	f.draw(draw.New(canvas))
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// Most viewers lack the font, and would fall back on one with other widths. Quotes in text are escaped.
	const family = `style="font-family:Liberation Sans`
	_, err := w.Write(bytes.ReplaceAll(svg.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")))
	return err
}

func lettering(size vg.Length, c color.Color) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: gonum.DefaultTextHandler}
}

var (
	titleStyle, captionStyle = lettering(16, ink), lettering(10, faintInk)
	keyStyle, remarkStyle    = lettering(11, ink), lettering(9, faintInk)
)

// legible shortens users' text, and replaces what XML or a single line cannot hold.
func legible(words string, most int) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, words))
	if len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return string(letters)
}

const maxKeyLetters, maxTitleLetters, maxCaptionLetters = 40, 80, 160

func (f Figure) legendWidth() (width vg.Length) {
	for _, k := range f.keys {
		line := markWidth + keyStyle.Width(legible(k.name, maxKeyLetters)) + margin/2 + remarkStyle.Width(k.remark)
		width = max(width, line+margin, keyStyle.Width(legible(f.heading, maxKeyLetters))+margin)
	}
	return width
}

func (f Figure) page() (width, height vg.Length) {
	width = max(f.size.X+f.legendWidth(), titleStyle.Width(legible(f.title, maxTitleLetters)), captionStyle.Width(legible(f.caption, maxCaptionLetters)))
	return width + 2*margin, max(f.size.Y, vg.Length(len(f.keys)+1)*keyHeight) + headHeight + 2*margin
}

func (f Figure) draw(page draw.Canvas) {
	page.SetColor(color.White)
	page.Fill(page.Path())
	top := page.Max.Y - margin
	page.FillText(titleStyle, vg.Point{X: margin, Y: top - 14}, legible(f.title, maxTitleLetters))
	page.FillText(captionStyle, vg.Point{X: margin, Y: top - 30}, legible(f.caption, maxCaptionLetters))
	top -= headHeight
	area := func(left, top, width, height vg.Length) draw.Canvas {
		return draw.Canvas{Canvas: page.Canvas, Rectangle: vg.Rectangle{Min: vg.Point{X: left, Y: top - height}, Max: vg.Point{X: left + width, Y: top}}}
	}
	if f.body != nil {
		f.body(area(margin, top, f.size.X, f.size.Y))
	}
	const baseline = 12.5
	left, right := f.size.X+2*margin, f.size.X+margin+f.legendWidth()
	if f.heading != "" {
		page.FillText(lettering(11, faintInk), vg.Point{X: left, Y: top - baseline}, legible(f.heading, maxKeyLetters))
		top -= keyHeight
	}
	for _, k := range f.keys {
		for _, mark := range k.marks {
			mark.Thumbnail(new(area(left, top, markWidth-6, keyHeight)))
		}
		name := legible(k.name, maxKeyLetters)
		page.FillText(keyStyle, vg.Point{X: left + markWidth, Y: top - baseline}, name)
		page.FillText(remarkStyle, vg.Point{X: right - remarkStyle.Width(k.remark), Y: top - baseline}, k.remark)
		top -= keyHeight
	}
}
