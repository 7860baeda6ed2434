package memory

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Machine returns the memory of the machine, or the limit of the container if that is lower.
var Machine = sync.OnceValue(func() int64 {
	least := uint64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := provider(); err == nil && limit > 0 { // Otherwise there is none of that kind.
			least = min(least, limit)
		}
	}
	return int64(least)
})

// Default returns the budget of a library that has been given none. It leaves most to the host program.
func Default() int64 { return Machine() / 4 }
