package kv

// A load's memory is of two kinds. Ids, keys and the places of values are looked up at random, so they are resident,
// and may take three quarters of the budget. What they leave is spare: half of it holds edges until they spill, a
// quarter their mirror images, and a quarter is for sorting.

const (
	defaultLoadBytes = 1 << 30
	leastLoadBytes   = 1 << 20
)

func (l *Loader) resident() int64 {
	ids := &l.change.newIDs
	// The table of ids is gone by the time that they are sorted.
	return l.held + ids.bytes + max(l.ids.bytes(), int64(ids.count)*sortedIDBytes) + int64(len(l.rows.list))*bucketBytes
}

func (l *Loader) spare() int64 { return l.options.MemoryBytes - l.resident() }

// afford reports whether extra more bytes may be resident, and if so, makes the edges give way.
func (l *Loader) afford(extra int64) bool {
	spare := l.spare() - extra
	if spare < l.options.MemoryBytes/4 {
		return false
	}
	l.rows.limitTo(spare / 2)
	return true
}

// hold makes bytes resident until the load ends.
func (l *Loader) hold(bytes int64) error {
	if l.held += bytes; l.afford(0) || l.forgetStoredIDs() && l.afford(0) {
		return nil
	}
	return l.tooLarge(0)
}

func (l *Loader) tooLarge(extra int64) error {
	return invalid("the load does not fit its %d MiB of memory: with %d new nodes so far, its ids and keys need a budget of %d MiB; "+
		"allow more memory, or load it in parts", l.options.MemoryBytes>>20, l.NewNodes(), (l.resident()+extra)*4/3>>20+1)
}

// FreeMemory returns what the load leaves of its budget, for building an index. Edges that take much go to disk first.
func (l *Loader) FreeMemory() int64 {
	l.rows.limitTo(l.spare() / 8)
	return l.spare() - l.rows.held - l.lent
}
