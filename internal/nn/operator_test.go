package nn

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/vec"
)

func TestATransposeInPiecesMultipliesAsTheWholeDoes(t *testing.T) {
	const rows, cols, width = 13_001, 150, 20
	tall, b := &Operator{Sparse: scattered(rows+5, cols, 4, 1).Slice(5, rows+5)}, team.Random(rows, width, 1, 2)
	got, want := team.Random(cols, width, 1, 3), linalg.NewDense(cols, width)
	tall.transpose(team).product(team, vec.Set, got.Whole(), b)
	team.MulSparse(want, tall.Transposed(), b)
	if pieces := len(tall.transposed); pieces != 3 || !slices.Equal(got.Data, want.Data) {
		t.Errorf("the product in %d pieces differs", pieces)
	}
}
