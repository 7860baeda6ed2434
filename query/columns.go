package query

// wholeColumns serve a query that reads a property at very many scattered nodes, as the far ends of all edges are.
// Once single reads have cost as much as a scan would, the property is scanned and kept.
type wholeColumns struct {
	room    int64 // in bytes
	columns map[string]*wholeColumn
}

type wholeColumn struct {
	reads  int64
	values []any // by node, for as many of the first nodes as there was room for
}

// notKept stands for a value that rows must not share, since their receiver may change it.
type notKept struct{}

func (c *wholeColumns) property(r *reader, node uint32, key string) (any, error) {
	const leastReads, readsPerScan, mostColumns = 256, 8, 16
	column := c.columns[key]
	if column == nil {
		if len(c.columns) == mostColumns || key == idProperty || r.snapshot.IsVectorProperty(key) {
			return property(r.snapshot, node, key)
		}
		column = &wholeColumn{}
		c.columns[key] = column
	}
	if column.reads++; column.reads == max(leastReads, r.snapshot.CountNodes()/readsPerScan) {
		if err := c.fill(r, column, key); err != nil {
			return nil, err
		}
	}
	if int(node) < len(column.values) && column.values[node] != (notKept{}) {
		return column.values[node], nil
	}
	return property(r.snapshot, node, key)
}

func (c *wholeColumns) fill(r *reader, column *wholeColumn, key string) error {
	const slotBytes = 32 // with the room that append leaves
	return unlessEnough(r.snapshot.PropertyValues(key, r.everyNode(), func(node uint32, value any) error {
		size, skipped := int64(8), int(node)-len(column.values)
		switch value := value.(type) {
		case string:
			size += int64(8 + len(value))
		case bool, int64, float64:
		default:
			size = 0
		}
		if c.room -= size + slotBytes*int64(skipped+1); c.room < 0 {
			return errEnough
		}
		if size == 0 {
			value = notKept{}
		}
		column.values = append(append(column.values, make([]any, skipped)...), value)
		return r.ctx.Err()
	}))
}
