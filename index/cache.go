package index

import (
	"maps"
	"sync"
	"weak"

	"github.com/cairn/cairn/kv"
)

// A Cache holds the indexes of one open database in memory. It is safe for concurrent use.
type Cache struct {
	vectorBytes int64

	mu     sync.RWMutex
	builds map[uint32]weak.Pointer[build]
	// latest keeps alive the build that each property has now. The others last while old snapshots use them.
	latest map[string]*build
}

// A build is one generation of an index.
type build struct {
	number  uint32
	version uint64 // of the first snapshot that asked for it

	mu     sync.Mutex
	opened any
}

// NewCache returns an empty cache. It keeps the exact vectors of an index if they take at most vectorBytes.
func NewCache(vectorBytes int64) *Cache {
	return &Cache{vectorBytes: vectorBytes, builds: map[uint32]weak.Pointer[build]{}, latest: map[string]*build{}}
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
	if b = c.builds[stored.Build].Value(); b == nil {
		b = &build{number: stored.Build, version: s.Version()}
		c.builds[stored.Build] = weak.Make(b)
	}
	if latest := c.latest[property]; latest == nil || latest.version <= s.Version() {
		b.version, c.latest[property] = s.Version(), b
	}
	return b
}

// Forget lets go of the indexes that have been dropped or replaced as of s.
func (c *Cache) Forget(s *kv.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.latest, func(property string, b *build) bool {
		stored, _ := s.Index(property)
		return stored.Build != b.number && b.version < s.Version()
	})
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
