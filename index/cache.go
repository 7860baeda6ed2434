package index

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/cairn/cairn/kv"
)

// A Cache holds the indexes of one open database in memory. It is safe for concurrent use.
type Cache struct {
	budget int64
	// wake, if set, has someone else warm the indexes.
	wake atomic.Pointer[func()]

	mu     sync.RWMutex
	bytes  int64 // the budget, less what is lent
	builds map[uint32]weak.Pointer[build]
	// latest keeps alive the build that each property has now. The others last while old snapshots use them.
	latest map[string]*build
}

// A build is one generation of an index.
type build struct {
	number  uint32
	version uint64 // of the first snapshot that asked for it
	// liked and granted are the memory of a vector index that is open. Cache.mu guards them.
	liked, granted int64

	mu     sync.Mutex
	opened any
}

// NewCache returns an empty cache. The vector indexes that are searched share memoryBytes, and read from disk what
// does not fit.
func NewCache(memoryBytes int64) *Cache {
	return &Cache{budget: memoryBytes, bytes: memoryBytes, builds: map[uint32]weak.Pointer[build]{}, latest: map[string]*build{}}
}

func (c *Cache) build(s *kv.Snapshot, property string, stored kv.Index) *build {
	c.mu.RLock()
	b := c.latest[property]
	c.mu.RUnlock()
	if b != nil && b.number == stored.Build {
		return b
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.builds, func(_ uint32, b weak.Pointer[build]) bool { return b.Value() == nil })
	b = c.buildNumbered(stored.Build, s.Version())
	if latest := c.latest[property]; latest == nil || latest.version <= s.Version() {
		b.version, c.latest[property] = s.Version(), b
	}
	return b
}

// buildNumbered is for the holder of the lock.
func (c *Cache) buildNumbered(number uint32, version uint64) *build {
	b := c.builds[number].Value()
	if b == nil {
		b = &build{number: number, version: version}
		c.builds[number] = weak.Make(b)
	}
	return b
}

// coming returns a build that is not published yet, and so does not take the place of the one in use.
func (c *Cache) coming(s *kv.Snapshot, _ string, stored kv.Index) *build {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.buildNumbered(stored.Build, s.Version())
}

// abandon has the next search open a build anew, with the memory that is free by then.
func (c *Cache) abandon(b *build) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.builds, b.number)
}

// Forget lets go of the indexes that have been dropped or replaced as of s.
func (c *Cache) Forget(s *kv.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.latest, func(property string, b *build) bool {
		stored, _ := s.Index(property)
		return stored.Build != b.number && b.version < s.Version()
	})
	c.divide(nil)
}

// Lend takes memory from the cache's budget for a long job, until giveBack is called.
func (c *Cache) Lend(bytes int64) (giveBack func()) {
	adjust := func(by int64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.bytes += by
		c.divide(nil)
	}
	adjust(-bytes)
	return sync.OnceFunc(func() { adjust(bytes) })
}

// grant returns the memory of a build that is being opened. One that is not in use yet, or only by old snapshots,
// gets what is left over.
func (c *Cache) grant(opening *build, liked int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	opening.liked, opening.granted = liked, 0
	left := c.divide(opening)
	opening.granted = cmp.Or(opening.granted, min(liked, left))
	return opening.granted
}

// divide shares the budget evenly, except that no index gets more than it would like, and returns what is left. An open
// index cannot change its size, so if its share has changed much, it is let go, and the next search opens it again.
func (c *Cache) divide(opening *build) (left int64) {
	properties := slices.SortedFunc(maps.Keys(c.latest), func(a, b string) int {
		return cmp.Compare(c.latest[a].liked, c.latest[b].liked)
	})
	left = max(c.bytes, 0)
	for i, property := range properties {
		b := c.latest[property]
		share := min(b.liked, left/int64(len(properties)-i))
		if left -= share; b == opening {
			b.granted = share
		} else if max(share-b.granted, b.granted-share) > b.granted/8 {
			delete(c.latest, property)
			delete(c.builds, b.number)
		}
	}
	return left
}

// opened returns what open made of a build the first time that it succeeded.
func opened[T any](b *build, open func() (*T, error)) (*T, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ready, ok := b.opened.(*T); ok {
		return ready, nil
	}
	made, err := open()
	if err == nil {
		b.opened = made
	}
	return made, err
}
