package features

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

const (
	// Text with more distinct values than maxCategories, or with hardly a repeat, is split into words.
	maxCategories = 1024
	hashedColumns = 1 << 14
	// The indexes of sparse vectors wrap round at maxEntries.
	maxEntries = 1 << 17
	quantiles  = 8
)

// A survey is what one pass over a property's values has seen.
type survey struct {
	count      int
	numbers    []float64
	categories map[string]bool
	words      int // values that are text or bools
	lists      int
	dense      int
	sparse     int
	entries    []entrySums
}

type entrySums struct{ count, sum, squares float64 }

// AsNumber returns a number or a time as a float.
func AsNumber(value any) (float64, bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, true
	case time.Time:
		return float64(value.UnixMilli()) / 1000, true
	}
	return 0, false
}

// eachEntry visits the entries of a dense or sparse vector. A list of floats is a dense vector.
func eachEntry(value any, visit func(column uint32, entry float64)) (isVector bool) {
	switch value := value.(type) {
	case []float32:
		for i, entry := range value {
			visit(uint32(i), float64(entry))
		}
	case kv.Sparse:
		for i, index := range value.Indexes {
			visit(index%maxEntries, float64(value.Values[i]))
		}
	case []any:
		notNumber := func(item any) bool { _, isNumber := AsNumber(item); return !isNumber }
		if slices.ContainsFunc(value, notNumber) || !slices.ContainsFunc(value, func(item any) bool { _, is := item.(float64); return is }) {
			return false
		}
		for i, item := range value {
			entry, _ := AsNumber(item)
			visit(uint32(i%maxEntries), max(-math.MaxFloat32, min(entry, math.MaxFloat32)))
		}
	default:
		return false
	}
	return true
}

func (s *survey) add(value any) {
	s.count++
	isVector := eachEntry(value, func(column uint32, entry float64) {
		for int(column) >= len(s.entries) {
			s.entries = append(s.entries, entrySums{})
		}
		sums := &s.entries[column]
		*sums = entrySums{sums.count + 1, sums.sum + entry, sums.squares + entry*entry}
	})
	_, isSparse := value.(kv.Sparse)
	_, isList := value.([]any)
	switch number, isNumber := AsNumber(value); {
	case isSparse:
		s.sparse++
	case isVector:
		s.dense++
	case isList:
		s.lists++
	case isNumber:
		s.numbers = append(s.numbers, number)
	default:
		if s.words++; s.categories == nil {
			s.categories = map[string]bool{}
		}
		if len(s.categories) <= maxCategories {
			s.categories[fmt.Sprint(value)] = true
		}
	}
}

func (s *survey) block(property string) (Block, error) {
	b := Block{Property: property}
	switch s.count {
	case len(s.numbers):
		b.Kind, b.Knots, b.Columns = Number, [][]float64{knots(s.numbers)}, quantiles
	case s.dense, s.sparse:
		b.Kind, b.Columns = Vector, max(1, len(s.entries))
		for _, sums := range s.entries {
			mean, squares := 0.0, sums.squares/max(1, sums.count)
			if s.dense > 0 {
				mean = sums.sum / sums.count
				b.Means = append(b.Means, float32(mean))
			}
			scale := 0.0 // An entry that never varies says nothing.
			if variance := squares - mean*mean; variance > 1e-12*squares {
				scale = min(1/math.Sqrt(variance), math.MaxFloat32)
			}
			b.Scales = append(b.Scales, float32(scale))
		}
	case s.words + s.lists:
		if b.Kind, b.Columns = Text, hashedColumns; s.lists == 0 && len(s.categories) <= min(maxCategories, max(2, s.count/2)) {
			b.Kind, b.Columns = Category, len(s.categories)
			for _, category := range slices.Sorted(maps.Keys(s.categories)) {
				b.Digests = append(b.Digests, digest(category))
			}
		}
	default:
		return Block{}, refusal.Errorf("property %q mixes kinds of value: %d numbers, %d texts, %d lists, %d dense and %d sparse vectors",
			property, len(s.numbers), s.words, s.lists, s.dense, s.sparse)
	}
	return b, nil
}

func digest(category string) uint64 {
	sum := sha256.Sum256([]byte(category))
	return binary.LittleEndian.Uint64(sum[:])
}

// knots returns distinct quantiles. Scaling by rank makes units and outliers harmless.
func knots(numbers []float64) (knots []float64) {
	slices.Sort(numbers)
	for i := range quantiles {
		knots = append(knots, numbers[i*(len(numbers)-1)/(quantiles-1)])
	}
	return slices.Compact(knots)
}

// putNumber shares a weight of 1 between the knots on either side, so that near numbers get like rows.
func putNumber(row *linalg.Sparse, firstColumn int, knots []float64, number float64) {
	above, _ := slices.BinarySearch(knots, number)
	if above == 0 || above == len(knots) {
		row.Add(uint32(firstColumn+min(above, len(knots)-1)), 1)
		return
	}
	share := float32((number/2 - knots[above-1]/2) / (knots[above]/2 - knots[above-1]/2)) // Halves cannot overflow.
	row.Add(uint32(firstColumn+above-1), 1-share)
	row.Add(uint32(firstColumn+above), share)
}

// encoder returns the function that adds a value to the open row. A value of another kind adds nothing.
func (b Block) encoder() func(row *linalg.Sparse, value any) {
	columns := map[uint64]uint32{}
	for column, category := range b.Digests {
		columns[category] = uint32(column)
	}
	return map[Kind]func(*linalg.Sparse, any){
		Number: func(row *linalg.Sparse, value any) {
			if number, isNumber := AsNumber(value); isNumber {
				putNumber(row, 0, b.Knots[0], number)
			}
		},
		Category: func(row *linalg.Sparse, value any) {
			if column, known := columns[digest(fmt.Sprint(value))]; known {
				row.Add(column, 1)
			}
		},
		Text:   putText,
		Vector: b.putVector,
		Counts: func(row *linalg.Sparse, value any) {
			for i, count := range value.([]float64) {
				if count != 0 {
					putNumber(row, i*quantiles, b.Knots[i], count)
				}
			}
		},
	}[b.Kind]
}

func (b Block) putVector(row *linalg.Sparse, value any) {
	eachEntry(value, func(column uint32, entry float64) {
		if int(column) < len(b.Means) {
			entry -= float64(b.Means[column])
		}
		if int(column) < len(b.Scales) {
			row.Add(column, float32(entry*float64(b.Scales[column])))
		}
	})
}

func putText(row *linalg.Sparse, value any) {
	put := func(token string) {
		hash := fnv.New32a()
		hash.Write([]byte(token))
		row.Add(hash.Sum32()%hashedColumns, 1)
	}
	if list, isList := value.([]any); isList {
		for _, item := range list {
			put(fmt.Sprint(item))
		}
		return
	}
	apart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(fmt.Sprint(value)), apart) {
		put(word)
		for _, r := range word { // These scripts are written without spaces.
			if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				put(string(r))
			}
		}
	}
}
