package service

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

func anyValue(depth int) *rapid.Generator[any] {
	entries := rapid.SliceOfN(rapid.Float32Range(-math.MaxFloat32, math.MaxFloat32), 1, 3)
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.String().AsAny(), entries.AsAny(),
		rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).AsAny(),
		rapid.Map(rapid.Int64(), func(nanos int64) any { return time.Unix(0, nanos).UTC() }),
		rapid.Map(entries, func(v []float32) any { return kv.Sparse{Indexes: []uint32{7}, Values: v[:1]} }),
	}
	if depth > 0 {
		keys := rapid.SampledFrom([]string{"a", "", "$time", "$vector", "$sparse", nodeKey, edgeKey, pathKey, mapKey})
		object := rapid.MapOfN(keys, anyValue(depth-1), 0, 2)
		kinds = append(kinds, object.AsAny(),
			rapid.Map(rapid.SliceOfN(anyValue(depth-1), 0, 3), func(list []any) any { return append([]any{}, list...) }),
			rapid.Map(object, func(props map[string]any) any { return query.Node{ID: "7", Labels: []string{"A"}, Props: props} }),
			rapid.Map(object, func(props map[string]any) any {
				return query.Edge{From: "7", To: "007", Weight: new(2.0), Props: props}
			}),
		)
	}
	return rapid.OneOf(kinds...)
}

func TestValuesComeBackAsTheyWere(t *testing.T) {
	values := anyValue(3)
	for seed := range 2000 {
		value := values.Example(seed)
		encoded, err := AppendValue(nil, value)
		testgraph.Must(t, err)
		decoded, err := ParseValue(encoded)
		testgraph.Must(t, err)
		testgraph.Equal(t, string(encoded), decoded, value)
	}
}
