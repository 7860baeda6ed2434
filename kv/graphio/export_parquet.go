package graphio

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/cairn/cairn/internal/jsonvalue"
)

var parquetTypes = map[valueType]parquet.Node{
	stringType: parquet.String(),
	intType:    parquet.Int(64),
	floatType:  parquet.Leaf(parquet.DoubleType),
	boolType:   parquet.Leaf(parquet.BooleanType),
	timeType:   parquet.Timestamp(parquet.Microsecond),
	vectorType: parquet.List(parquet.Leaf(parquet.FloatType)),
	jsonType:   parquet.JSON(),
}

// An orderedGroup keeps its columns in order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	places map[string]int
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return g.places[a.Name()] - g.places[b.Name()] })
	return fields
}

func writeParquet(w io.Writer, t *outTable) error {
	group, types := orderedGroup{parquet.Group{}, map[string]int{}}, make([]valueType, len(t.columns))
	for i, heading := range t.headings() {
		types[i] = t.columns[i].typeIn(awkwardInParquet, true)
		node := parquetTypes[valueType(strings.TrimSuffix(string(types[i]), listSuffix))]
		if types[i].isList() {
			node = parquet.List(node)
		}
		group.Group[heading], group.places[heading] = parquet.Optional(node), i
	}
	const groupRows = 1 << 17 // A group is held in memory.
	file := parquet.NewWriter(w, parquet.NewSchema(string(t.kind), group),
		parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows))
	var stored parquet.Row
	err := t.each(func(values []any) (err error) {
		stored = stored[:0]
		for i := 0; i < len(values) && err == nil; i++ {
			stored, err = appendParquet(stored, i, types[i], values[i])
		}
		if err == nil {
			_, err = file.WriteRows([]parquet.Row{stored})
		}
		return err
	})
	if err != nil {
		return err
	}
	return file.Close()
}

func appendParquet(to parquet.Row, column int, typ valueType, value any) (parquet.Row, error) {
	const absent, present, inList = 0, 1, 2 // definition levels
	switch {
	case value == nil:
		return append(to, parquet.NullValue().Level(0, absent, column)), nil
	case typ == jsonType:
		text, err := jsonvalue.Append(nil, value)
		return append(to, parquet.ByteArrayValue(text).Level(0, present, column)), err
	case typ == vectorType:
		for i, entry := range value.([]float32) {
			to = append(to, parquet.FloatValue(entry).Level(min(i, 1), inList, column))
		}
	case typ.isList():
		for i, item := range value.([]any) {
			to = append(to, parquetScalar(item).Level(min(i, 1), inList, column))
		}
	default:
		to = append(to, parquetScalar(value).Level(0, present, column))
	}
	return to, nil
}

func parquetScalar(value any) parquet.Value {
	if moment, is := value.(time.Time); is {
		return parquet.Int64Value(moment.UnixMicro())
	}
	return parquet.ValueOf(value)
}
