package vec

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCodeDotsMatchReferenceAtEveryLength(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		for dim := 1; dim <= 1100; dim++ {
			codes := NewCodes(8, dim)
			for row := range uint32(8) {
				for k := range dim {
					codes.Row(row)[k] = []int8{127, -127, int8(r.IntN(255) - 127)}[min(row, 2)]
				}
			}
			rows := make([]uint32, 1+dim%11)
			for i := range rows {
				rows[i] = r.Uint32N(8)
			}
			const guard = 12345
			query := codes.Row(uint32(dim % 3))
			got, want := slices.Repeat([]int32{guard}, len(rows)+4), make([]int32, len(rows))
			codes.Prefetch(rows)
			codes.Dots(query, rows, got)
			codeDotsPortable(codes, query, rows, want)
			if !slices.Equal(got[:len(rows)], want) || got[len(got)-1] != guard {
				t.Fatalf("%d dimensions: got %v, want %v", dim, got, want)
			}
		}
	})
}
