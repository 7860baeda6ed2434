package plot

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/testgraph"
)

var layout = tsne{team: linalg.Team{Threads: 2}, perplexity: 10}

// blobs returns rows around random centres. Row i belongs to centre i%groups.
func blobs(rows, dim, groups int) linalg.Dense {
	centers, vectors := layout.team.Random(groups, dim, 1, 1), layout.team.Random(rows, dim, 0.5, 2)
	for row := range rows {
		layout.team.AddScaled(vectors.Slice(row, row+1), 1, centers.Slice(row%groups, row%groups+1))
	}
	return vectors
}

func arranged(tb testing.TB, t tsne, vectors linalg.Dense) []point {
	tb.Helper()
	places, err := principalPlane(t.team, vectors)
	testgraph.Must(tb, err)
	testgraph.Must(tb, t.arrange(tb.Context(), vectors, places))
	return places
}

func flat(places []point) (numbers []float64) {
	for _, p := range places {
		numbers = append(numbers, p.x, p.y)
	}
	return numbers
}

func TestNearestIsBruteForce(t *testing.T) {
	const rows, k = 333, 7
	vectors := blobs(rows, 20, 3)
	found, err := layout.nearest(t.Context(), vectors, k)
	testgraph.Must(t, err)
	plain := vectors.Gonum()
	for row := range rows {
		distances := make([]float64, rows)
		for other := range distances {
			distances[other] = math.Pow(floats.Distance(plain.RawRowView(row), plain.RawRowView(other), 2), 2)
		}
		sorted := slices.Sorted(slices.Values(distances))[1:]
		columns, got := found.Row(row)
		for i, column := range columns {
			if math.Abs(distances[column]-sorted[i]) > 1e-4 || math.Abs(float64(got[i])-sorted[i]) > 1e-4 {
				t.Fatalf("neighbour %d of row %d is %d at %v, want one at %v", i, row, column, got[i], sorted[i])
			}
		}
	}
}

func TestCalibrateReachesThePerplexityAtAnyScale(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, scale := range []float32{1e-12, 1, 1e12} {
		distances, shares := make([]float32, 90), make([]float64, 90)
		for i := range distances {
			distances[i] = scale * r.Float32()
		}
		slices.Sort(distances)
		calibrate(distances, 30)
		for i, share := range distances {
			shares[i] = float64(share)
		}
		if perplexity := math.Exp(stat.Entropy(shares)); math.Abs(perplexity-30) > 0.01 || math.Abs(floats.Sum(shares)-1) > 1e-5 {
			t.Errorf("at scale %v the perplexity is %v and the sum %v", scale, perplexity, floats.Sum(shares))
		}
	}
}

// divergence is t-SNE's objective, over all pairs.
func divergence(joint linalg.Sparse, xy []float64) (sum float64) {
	weight := func(a, b int) float64 {
		dx, dy := xy[2*a]-xy[2*b], xy[2*a+1]-xy[2*b+1]
		return 1 / (1 + dx*dx + dy*dy)
	}
	total := 0.0
	for a := range joint.Rows() {
		for b := range a {
			total += 2 * weight(a, b)
		}
	}
	for a := range joint.Rows() {
		columns, values := joint.Row(a)
		for i, b := range columns {
			sum += float64(values[i]) * math.Log(float64(values[i])*total/weight(a, int(b)))
		}
	}
	return sum
}

func TestBarnesHutFollowsTheExactGradient(t *testing.T) {
	const rows = 150
	r := rand.New(rand.NewPCG(2, 2))
	joint, err := layout.affinities(t.Context(), blobs(rows, 10, 3))
	testgraph.Must(t, err)
	for _, spread := range []float64{0.1, 3, 30} {
		places := make([]point, rows)
		for row := range places {
			places[row] = point{spread * r.NormFloat64(), spread * r.NormFloat64()}
		}
		places[1], places[2] = places[0], places[0]
		exact := fd.Gradient(nil, func(xy []float64) float64 { return divergence(joint, xy) / 4 }, flat(places), &fd.Settings{Formula: fd.Central})
		for angle, tolerance := range map[float64]float64{1e-6: 1e-4, theta: 0.05} {
			got := flat(newForces(layout.team, joint, angle).gradient(places, 1))
			if off := floats.Distance(got, exact, 2) / floats.Norm(exact, 2); !(off < tolerance) {
				t.Errorf("with a spread of %v and theta %v the gradient is off by %v", spread, angle, off)
			}
		}
	}
}

func TestTSNEKeepsGroupsTogetherOnAnyThreads(t *testing.T) {
	const rows, groups = 600, 12
	places := arranged(t, layout, blobs(rows, 30, groups))
	for row, p := range places {
		for other, q := range places {
			own := places[(row+groups)%rows]
			if other%groups != row%groups && math.Hypot(p.x-q.x, p.y-q.y) < math.Hypot(p.x-own.x, p.y-own.y)/3 {
				t.Fatalf("row %d lies far nearer row %d than a row of its own group", row, other)
			}
		}
	}
	alone := layout
	alone.team.Threads = 1
	testgraph.Equal(t, "places on one thread", arranged(t, alone, blobs(rows, 30, groups)), places)
}

func TestDegenerateVectorsGetFinitePlaces(t *testing.T) {
	huge := blobs(50, 4, 2)
	for i := range huge.Data {
		huge.Data[i] *= 1e30
	}
	for name, vectors := range map[string]linalg.Dense{"three": blobs(3, 2, 1), "equal": linalg.NewDense(200, 4), "huge": huge} {
		if size := floats.Norm(flat(arranged(t, layout, vectors)), 2); !(size > 0 && size < 1e6) {
			t.Errorf("the places of %s vectors have the size %v", name, size)
		}
	}
}

func TestPrincipalPlaneIsGonums(t *testing.T) {
	vectors := blobs(200, 8, 4)
	places, err := principalPlane(layout.team, vectors)
	testgraph.Must(t, err)
	var components stat.PC
	testgraph.Equal(t, "success", components.PrincipalComponents(vectors.Gonum(), nil), true)
	var got [2]float64
	for _, p := range places {
		got[0], got[1] = got[0]+p.x*p.x/199, got[1]+p.y*p.y/199
	}
	if want := components.VarsTo(nil)[:2]; !floats.EqualApprox(got[:], want, 1e-4) {
		t.Errorf("the variances are %v, want %v", got, want)
	}
}

func BenchmarkTSNE(b *testing.B) {
	for b.Loop() {
		arranged(b, tsne{team: linalg.Team{Threads: runtime.GOMAXPROCS(0)}, perplexity: DefaultPerplexity}, blobs(DefaultSample, 128, 40))
	}
}
