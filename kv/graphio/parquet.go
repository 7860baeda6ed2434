package graphio

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/kv"
)

// A parquetLeaf is a column of values, or of lists of them. The fields of a struct are columns named a.b.
type parquetLeaf struct {
	name  string
	value func(parquet.Value) (any, error)

	lists    int // how deep they nest
	listAt   int // the definition level of an empty list
	isFloats bool
}

func (s *source) readParquet(visit func(*row) error) (err error) {
	if s.gzipped() {
		unzipped, err := s.bytes()
		if err == nil {
			err = s.spool(unzipped)
		}
		if err != nil {
			return err
		}
	}
	defer recoverInto(&err)
	file, err := parquet.OpenFile(s.data, s.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("not a whole Parquet file: %w", err)
	}
	var leaves []parquetLeaf
	for _, top := range file.Root().Columns() {
		if leaves, err = appendLeaves(leaves, top, parquetLeaf{name: top.Name()}); err != nil {
			return err
		}
	}
	markHalves(leaves, file.Metadata().Schema)
	r := &row{layout: s.layoutOf(s.Kind), values: make([]any, len(leaves))}
	if err := r.nameLeaves(leaves); err != nil {
		return err
	}
	meter := s.startMeter(file.NumRows())
	for _, group := range file.RowGroups() {
		err := eachParquetRow(group, func(stored parquet.Row) error {
			r.line++
			meter.Add(1)
			return atLine(r.line, firstError(s.ctx.Err, func() error { return r.fill(leaves, stored) }, func() error { return visit(r) }))
		})
		if err != nil {
			return inRows(err)
		}
	}
	return nil
}

func eachParquetRow(group parquet.RowGroup, visit func(parquet.Row) error) (err error) {
	rows, batch := group.Rows(), make([]parquet.Row, 256)
	defer func() { err = errors.Join(err, rows.Close()) }()
	for {
		n, readErr := rows.ReadRows(batch)
		for _, stored := range batch[:n] {
			if err := visit(stored); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return fmt.Errorf("the file is damaged: %w", readErr)
		}
	}
}

func (r *row) nameLeaves(leaves []parquetLeaf) error {
	names := make([]string, len(leaves))
	for i, leaf := range leaves {
		names[i] = leaf.name
	}
	if r.Columns != nil {
		if names = r.Columns; len(names) != len(leaves) {
			return fmt.Errorf("--columns has %d names, but the file has %d columns", len(names), len(leaves))
		}
	}
	columns := make([]column, len(names))
	for i, name := range names {
		columns[i] = plainColumn(name)
		if name == "__index_level_0__" && r.kind == Edges { // the row numbers of pandas
			columns[i].role = ignoredRole
		}
	}
	r.positional = isPlaceholderHeader(names)
	if err := r.extend(columns...); err != nil {
		return err
	}
	return firstError(r.checkReferences, r.checkRequiredRoles)
}

func (r *row) fill(leaves []parquetLeaf, stored parquet.Row) (err error) {
	stored.Range(func(at int, values []parquet.Value) bool {
		if r.values[at] = nil; r.columns[at].role != ignoredRole {
			if r.values[at], err = leaves[at].read(values); err != nil {
				err = fmt.Errorf("column %[1]q: %[2]w; leave it out with --column %[1]s:ignore", r.columns[at].heading, err)
			}
		}
		return err == nil
	})
	return err
}

func appendLeaves(leaves []parquetLeaf, c *parquet.Column, leaf parquetLeaf) (_ []parquetLeaf, err error) {
	if c.Depth() > MaxNesting {
		return nil, errNesting
	}
	if c.Repeated() {
		leaf.lists, leaf.listAt = leaf.lists+1, c.MaxDefinitionLevel()-1
	}
	if c.Leaf() {
		leaf.value, leaf.isFloats = parquetValue(c.Type()), c.Type().Kind() == parquet.Float
		return append(leaves, leaf), nil
	}
	for _, child := range c.Columns() {
		inner := leaf
		if len(c.Columns()) > 1 || !child.Repeated() && !c.Repeated() { // The others only wrap the elements of a list.
			inner.name += "." + child.Name()
		}
		if leaves, err = appendLeaves(leaves, child, inner); err != nil {
			return nil, err
		}
	}
	return leaves, nil
}

// markHalves finds the columns of 16-bit floats, which the library presents as plain bytes.
func markHalves(leaves []parquetLeaf, schema []meta.SchemaElement) {
	for _, element := range schema {
		if !element.Type.Valid {
			continue
		}
		if _, is := element.LogicalType.Value.(*meta.Float16Type); is {
			leaves[0].value = func(v parquet.Value) (any, error) { return float64(fromHalf(little.Uint16(v.ByteArray()))), nil }
		}
		leaves = leaves[1:]
	}
}

func (l parquetLeaf) read(values []parquet.Value) (_ any, err error) {
	switch top := values[0]; {
	case l.lists > 1:
		return nil, errors.New("lists within lists are not supported")
	case top.IsNull() && (l.lists == 0 || top.DefinitionLevel() < l.listAt):
		return nil, nil
	case l.lists == 0:
		return l.value(top)
	case top.DefinitionLevel() == l.listAt && l.isFloats:
		return nil, nil
	case top.DefinitionLevel() == l.listAt:
		return []any{}, nil
	}
	for _, value := range values {
		if value.IsNull() {
			return nil, errors.New("a list holds a null")
		}
	}
	if l.isFloats && len(values) <= kv.MaxDimensions {
		vector := make([]float32, len(values))
		for i, value := range values {
			vector[i] = value.Float()
		}
		return vector, nil
	}
	list := make([]any, len(values))
	for i := 0; i < len(list) && err == nil; i++ {
		list[i], err = l.value(values[i])
	}
	return list, err
}

// parquetValue returns how to read the values of a type.
func parquetValue(typ parquet.Type) func(parquet.Value) (any, error) {
	var logical meta.LogicalTypeValue
	if typ.LogicalType() != nil {
		logical = typ.LogicalType().Value
	}
	return func(v parquet.Value) (any, error) {
		switch logical := logical.(type) {
		case *meta.JsonType:
			return parseJSONValue(string(v.ByteArray()))
		case *meta.DateType:
			return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())), nil
		case *meta.TimestampType:
			unit := map[string]string{"MILLIS": "ms", "MICROS": "us", "NANOS": "ns"}[logical.Unit.String()]
			return (&timeReader{unit: unit, unitIsGiven: true}).fromNumber(v.Int64(), 0)
		case *meta.DecimalType:
			return parquetDecimal(v, int(logical.Scale))
		case *meta.UUIDType:
			b := v.ByteArray()
			return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]), nil
		case *meta.IntType:
			if !logical.IsSigned && v.Kind() == parquet.Int32 {
				return int64(v.Uint32()), nil
			} else if !logical.IsSigned && v.Uint64() > math.MaxInt64 {
				return strconv.FormatUint(v.Uint64(), 10), nil
			}
		}
		return parquetPlain(v), nil
	}
}

func parquetPlain(v parquet.Value) any {
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Int32:
		return int64(v.Int32())
	case parquet.Int64:
		return v.Int64()
	case parquet.Int96: // Spark's timestamp: nanoseconds into a Julian day
		const unixEpochDay = 2440588
		parts := v.Int96()
		return time.Unix((int64(parts[2])-unixEpochDay)*86400, int64(parts[1])<<32|int64(parts[0])).UTC()
	case parquet.Float:
		return float64(v.Float())
	case parquet.Double:
		return v.Double()
	}
	return string(v.ByteArray())
}

func parquetDecimal(v parquet.Value, scale int) (any, error) {
	digits := textOf(parquetPlain(v))
	if v.Kind() != parquet.Int32 && v.Kind() != parquet.Int64 {
		whole := new(big.Int).SetBytes(v.ByteArray())
		if size := len(v.ByteArray()); size > 0 && v.ByteArray()[0] >= 0x80 {
			whole.Sub(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
		}
		digits = whole.String()
	}
	if scale != 0 {
		digits += "e" + strconv.Itoa(-scale)
	}
	return parseJSONValue(digits)
}
