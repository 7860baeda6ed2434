package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/kv"
)

// classProperty takes the word that ends a line of LINQS features.
const classProperty = "class"

// importFeatures reads lines of an id and either index:value pairs, as in svmlight, or a number for every feature,
// as in LINQS.
func (r *reading) importFeatures() error {
	property := cmp.Or(r.Property, DefaultFeatures)
	r.note("into the property %s", property)
	var cutter splitter
	width := 0
	err := r.eachLine(func(_ int, line string) error {
		if isComment(line) {
			return nil
		}
		line, _, _ = strings.Cut(line, " #")
		words, err := cutter.words(line)
		if err != nil {
			return err
		}
		if r.report.Rows == 0 && len(words) > 1 && !strings.Contains(words[1], ":") {
			width = len(words)
		}
		props := kv.Props{}
		switch {
		case len(words) == 1 && strings.ContainsAny(line, ",;") && r.report.Rows == 0:
			err = errors.New("features are lines such as `id 3:1 17:0.5`; a table of properties goes to --nodes")
		case width == 0:
			props[property], err = parsePairs(words[1:])
		case len(words) != width:
			err = fmt.Errorf("the line has %d columns, and those before it have %d", len(words), width)
		case r.report.Format == linqsContentFormat || isNotNumber(words[width-1]):
			props[classProperty] = words[width-1]
			props[property], err = parseDense(words[1 : width-1])
		default:
			props[property], err = parseDense(words[1:])
		}
		if err == nil {
			err = r.checkUndescribed(words[0])
		}
		if r.report.Rows++; err != nil {
			return err
		}
		if r.Kind == Nodes {
			return r.addNode(kv.Node{ID: inSpace(r.IDSpace, words[0]), Labels: r.Labels, Props: props}, r.IDSpace)
		}
		return r.describeNode(words[0], props)
	})
	return r.orEmpty(err)
}

func parsePairs(words []string) (features kv.Sparse, err error) {
	type pair struct {
		index uint32
		value float32
	}
	pairs := make([]pair, len(words))
	for i, word := range words {
		before, after, found := strings.Cut(word, ":")
		index, err := strconv.ParseUint(before, 10, 32)
		if !found || err != nil {
			return kv.Sparse{}, fmt.Errorf("%.40q is not a feature such as 17:0.5", word)
		}
		pairs[i].index = uint32(index)
		if pairs[i].value, err = parseEntry(after); err != nil {
			return kv.Sparse{}, err
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.index, b.index) })
	for i, p := range pairs {
		if i > 0 && p.index == pairs[i-1].index {
			return kv.Sparse{}, fmt.Errorf("feature %d is given twice", p.index)
		}
		features.Indexes, features.Values = append(features.Indexes, p.index), append(features.Values, p.value)
	}
	return features, nil
}

func parseDense(words []string) (features kv.Sparse, err error) {
	values, err := parseVector(nil, words)
	for i, value := range values {
		if value != 0 {
			features.Indexes, features.Values = append(features.Indexes, uint32(i)), append(features.Values, value)
		}
	}
	return features, err
}
