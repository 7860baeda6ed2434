package plot

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// labelColor stands for the nodes' labels, unless a property has that name.
const labelColor = "label"

// distinct is colours that stay apart as small dots on white, the clearest first.
var distinct = palette(0x1F6FD0, 0xF28E1C, 0x23A047, 0xD7263D, 0x8E4FC8, 0x19C3D6, 0x7A4A21, 0xF47CC3,
	0xB5C21A, 0x14215E, 0x0B6B62, 0x8C0F52, 0xF2D00F, 0x9DB4F5, 0x111111, 0x86E0A0)

// shades run from low to high, and darken evenly so that their order shows without colour too.
var shades = palette(0xF2D53C, 0x9BD347, 0x45BB72, 0x1F9C8A, 0x287B8E, 0x365A8C, 0x45347E, 0x3A0447)

var otherGrey, missingGrey = rgb(0xA8A8A8), rgb(0xDADADA)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xFF}
}

func palette(hexes ...uint32) (colors []color.NRGBA) {
	for _, hex := range hexes {
		colors = append(colors, rgb(hex))
	}
	return colors
}

// A group is the dots of one colour, as rows of the sample.
type group struct {
	name  string
	color color.NRGBA
	rows  []int
}

// A coloring is a legend's heading and its groups.
type coloring struct {
	heading string
	groups  []group
	shaded  bool // the groups are ranges, from low to high
}

// colorsOf groups nodes, which ascend, by the map's colour property.
func (m Map) colorsOf(s *kv.Snapshot, nodes []uint32) (coloring, error) {
	values, err := m.values(s, nodes)
	if err != nil {
		return coloring{}, err
	}
	var present, missing []int
	for row, value := range values {
		if value == nil || value == "" {
			missing = append(missing, row)
		} else {
			present = append(present, row)
		}
	}
	if m.Color == "" {
		return coloring{groups: []group{{"", distinct[0], missing}}}, nil
	}
	groups := categories(values, present)
	shaded := len(groups) > len(distinct) && !m.Categorical && !slices.ContainsFunc(present, func(row int) bool { return math.IsNaN(magnitude(values[row])) })
	if shaded {
		groups = ranges(values, present)
	} else {
		groups = commonest(groups)
	}
	if len(missing) > 0 {
		groups = append(groups, group{"no value", missingGrey, missing})
	}
	return coloring{m.Color, groups, shaded}, nil
}

func (m Map) values(s *kv.Snapshot, nodes []uint32) ([]any, error) {
	values := make([]any, len(nodes))
	if m.Color == labelColor && s.Stats().Properties[labelColor] == 0 {
		for row, node := range nodes {
			labels, err := s.Labels(node)
			if err != nil {
				return nil, err
			}
			values[row] = strings.Join(labels, ", ")
		}
		return values, nil
	}
	return values, s.PropertyValues(m.Color, roaring.BitmapOf(nodes...), func(node uint32, value any) error {
		if _, isSparse := value.(kv.Sparse); isSparse {
			return refusal.Errorf("%q holds vectors, which cannot be shown as colours", m.Color)
		}
		row, _ := slices.BinarySearch(nodes, node)
		values[row] = value
		return nil
	})
}

// magnitude orders numbers and times, and is NaN for other values.
func magnitude(value any) float64 {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case float64:
		return value
	case time.Time:
		return float64(value.UnixMicro())
	}
	return math.NaN()
}

// categories has a group for each value: numbers in their order, and text in the alphabet's.
func categories(values []any, rows []int) []group {
	byName := map[string]group{}
	for _, row := range rows {
		name := spell(values[row], -1)
		byName[name] = group{name: name, rows: append(byName[name].rows, row)}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b group) int {
		return cmp.Or(cmp.Compare(magnitude(values[a.rows[0]]), magnitude(values[b.rows[0]])), strings.Compare(a.name, b.name))
	})
}

// commonest colours the groups. If there are too many, it keeps the largest, and joins the rest in grey.
func commonest(groups []group) []group {
	if len(groups) > len(distinct) {
		slices.SortStableFunc(groups, func(a, b group) int { return len(b.rows) - len(a.rows) })
		rest := group{name: strconv.Itoa(len(groups)-len(distinct)) + " more", color: otherGrey}
		for _, g := range groups[len(distinct):] {
			rest.rows = append(rest.rows, g.rows...)
		}
		groups = append(groups[:len(distinct)], rest)
	}
	for i := range min(len(groups), len(distinct)) {
		groups[i].color = distinct[i]
	}
	return groups
}

// ranges cuts the values into groups of about equal size, which unlike an even scale also suits skewed numbers.
func ranges(values []any, rows []int) (groups []group) {
	const digits = 3
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(magnitude(values[a]), magnitude(values[b])) })
	for left := len(shades); len(rows) > 0; left-- {
		size := (len(rows) + left - 1) / left
		for size < len(rows) && magnitude(values[rows[size]]) == magnitude(values[rows[size-1]]) {
			size++
		}
		name := spell(values[rows[0]], digits)
		if last := spell(values[rows[size-1]], digits); last != name {
			name += " to " + last
		}
		groups, rows = append(groups, group{name: name, rows: rows[:size]}), rows[size:]
	}
	for i := range groups {
		groups[i].color = shades[i*(len(shades)-1)/max(len(groups)-1, 1)]
	}
	return groups
}

// spell gives a value as text. A fraction keeps so many significant digits, or with −1 all.
func spell(value any, digits int) string {
	switch value := value.(type) {
	case float64:
		if size := math.Abs(value); digits > 0 && size >= 100 && size < 1e9 {
			return strconv.FormatFloat(value, 'f', 0, 64)
		}
		return strconv.FormatFloat(value, 'g', digits, 64)
	case time.Time:
		return strings.TrimSuffix(value.Format(time.DateTime), " 00:00:00")
	case []any:
		names := make([]string, len(value))
		for i, member := range value {
			names[i] = spell(member, digits)
		}
		return strings.Join(names, ", ")
	}
	return fmt.Sprint(value)
}
