package graphio

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/kv"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil { // The command line is read later, and overrides these.
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	trickyText = rapid.SampledFrom([]string{
		"007", "7", "-1", "1.5", "1,5", "1e5", "a b", "Zoë", "9007199254740993", "=1+1", "'=1", "@a", "-x", "# c", "#d", "%", "true", "NA",
		"2024-01-31", "01/02/2024", `"`, `a"b`, "a,b", "a\nb", "<&>", "[1]", `\N`, "id", "type", "label", "labels", "src", "source", "date",
		"name", "zip", "a:int", "properties.x", "Weight", "members", "kind", "properties",
	})
	// hardText is what some formats may refuse as an id or a name.
	hardText = rapid.OneOf(trickyText, rapid.SampledFrom([]string{" a", "a\t", "a\r\nb", "a;b", "a|b", ":a", "\x00", "\x01", "{a}"}), rapid.StringN(1, 4, -1))
	anyFloat = rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64)
	anyTime  = rapid.Custom(func(t *rapid.T) time.Time {
		return time.Unix(rapid.Int64Range(-6e10, 2e11).Draw(t, "seconds"), rapid.SampledFrom([]int64{0, 1000, 1}).Draw(t, "nanos"))
	})
	anyVector = rapid.SliceOfN(rapid.Float32Range(-math.MaxFloat32, math.MaxFloat32), 3, 3)
	scalars   = []*rapid.Generator[any]{
		trickyText.AsAny(), rapid.OneOf(hardText, rapid.Just("")).AsAny(), rapid.Int64().AsAny(), anyFloat.AsAny(), rapid.Bool().AsAny(), anyTime.AsAny(),
	}
	// anyColumn draws the generator of one property's values.
	anyColumn = rapid.Custom(func(t *rapid.T) *rapid.Generator[any] {
		scalar, mixed := rapid.SampledFrom(scalars).Draw(t, "scalar"), rapid.OneOf(scalars...)
		sparse := rapid.Map(anyVector, func(v []float32) kv.Sparse { return kv.Sparse{Indexes: []uint32{1, 5, 9}, Values: v} })
		return rapid.SampledFrom([]*rapid.Generator[any]{
			scalar, scalar, scalar, mixed, rapid.SliceOfN(scalar, 1, 3).AsAny(), sparse.AsAny(), anyVector.AsAny(),
			rapid.SliceOfN(rapid.SliceOfN(mixed, 0, 2), 0, 2).AsAny(),
		}).Draw(t, "shape")
	})
)

func drawGraph(t *rapid.T, text *rapid.Generator[string], hyperedges bool) func(*kv.Loader) error {
	ids := rapid.SliceOfNDistinct(text, 1, 5, rapid.ID).Draw(t, "ids")
	names := rapid.SliceOfNDistinct(text, 0, 4, rapid.ID).Draw(t, "names")
	columns := rapid.SliceOfN(anyColumn, len(names), len(names)).Draw(t, "columns")
	props := func(reserved ...string) kv.Props {
		drawn := kv.Props{}
		for i, name := range names {
			value := columns[i].Draw(t, "value")
			if _, isVector := value.([]float32); rapid.Bool().Draw(t, "has") && (name != "type" || !isVector) { // Hyperedges keep their types there.
				drawn[name] = value
			}
		}
		for _, name := range reserved {
			delete(drawn, name)
		}
		return drawn
	}
	return func(l *kv.Loader) error {
		id, typ := rapid.SampledFrom(ids), rapid.OneOf(rapid.Just(""), text)
		weight, moment := rapid.Ptr(anyFloat, true), rapid.OneOf(rapid.Just(time.Time{}), anyTime)
		for _, id := range ids {
			must(t, l.AddNode(kv.Node{ID: id, Labels: rapid.SliceOfN(text, 0, 2).Draw(t, "labels"), Props: props("id")}))
		}
		for range rapid.IntRange(0, 6).Draw(t, "links") {
			edge := kv.Edge{From: id.Draw(t, "from"), To: id.Draw(t, "to"), Type: typ.Draw(t, "type"), Weight: weight.Draw(t, "weight"), Time: moment.Draw(t, "time")}
			if edge.Props = props("weight", "time"); hyperedges && rapid.Bool().Draw(t, "hyper") {
				members := []string{edge.From, edge.To}
				must(t, l.AddHyperedge(kv.Hyperedge{Members: members, Type: edge.Type, Weight: edge.Weight, Time: edge.Time, Props: props("id", "type")}))
			} else {
				must(t, l.AddEdge(edge))
			}
		}
		return nil
	}
}

// inScratch gives a check of a property two databases and a folder, and removes them after it.
func inScratch(t *testing.T, check func(r *rapid.T, original, copied *kv.DB, folder string)) {
	t.Helper()
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "scratch")
	rapid.Check(t, func(r *rapid.T) {
		var dbs [2]*kv.DB
		r.Cleanup(func() { must(r, os.RemoveAll(folder)) })
		for i := range dbs {
			db, err := kv.Open(filepath.Join(folder, fmt.Sprint(i)), nil)
			must(r, err)
			dbs[i] = db
			r.Cleanup(func() { must(r, db.Close()) })
		}
		check(r, dbs[0], dbs[1], folder)
	})
}

func export(db *kv.DB, path string, options ExportOptions) (report ExportReport, err error) {
	err = db.View(func(s *kv.Snapshot) error {
		report, err = Export(context.Background(), s, path, options)
		return err
	})
	return report, err
}

func TestGraphsSurviveARoundTrip(t *testing.T) {
	for _, name := range []string{"g.csv", "neo4j.csv.gz", "g.parquet", "g.graphml", "g.jsonl"} {
		t.Run(name, func(t *testing.T) {
			options := ExportOptions{Graph: true, Neo4j: strings.HasPrefix(name, "neo4j")}
			inScratch(t, func(t *rapid.T, original, copied *kv.DB, folder string) {
				text := rapid.SampledFrom([]*rapid.Generator[string]{trickyText, hardText}).Draw(t, "text")
				_, err := original.Load(context.Background(), kv.LoadOptions{}, drawGraph(t, text, !options.Neo4j))
				must(t, err)
				report, err := export(original, filepath.Join(folder, name), options)
				if err != nil && text == hardText && name != "g.parquet" && name != "g.jsonl" {
					wantMessage(t, err, "cannot hold")
					return
				}
				must(t, err)
				var files []File
				for i, file := range report.Files {
					files = append(files, File{Kind: kindOrder[i], Path: file.Path})
				}
				mustLoad(t, copied, files...)
				wantText(t, dump(t, copied), dump(t, original))
			})
		})
	}
}

func TestVectorsSurviveARoundTrip(t *testing.T) {
	for _, name := range []string{"v.emb", "v.npy.gz", "v.csv", "v.tsv", "v.parquet.gz"} {
		t.Run(name, func(t *testing.T) {
			inScratch(t, func(t *rapid.T, original, copied *kv.DB, folder string) {
				dim := rapid.IntRange(1, 3).Draw(t, "dim")
				_, err := original.Load(context.Background(), kv.LoadOptions{}, func(l *kv.Loader) error {
					for _, id := range rapid.SliceOfNDistinct(hardText, 1, 3, rapid.ID).Draw(t, "ids") {
						must(t, l.AddNode(kv.Node{ID: id, Props: kv.Props{DefaultVectors: anyVector.Draw(t, "vector")[:dim]}}))
					}
					return nil
				})
				must(t, err)
				path := filepath.Join(folder, name)
				if _, err := export(original, path, ExportOptions{}); err != nil && name != "v.parquet.gz" {
					wantMessage(t, err, "cannot hold the id")
					return
				}
				mustLoad(t, copied, File{Kind: Vectors, Path: path})
				wantText(t, dump(t, copied), dump(t, original))
			})
		})
	}
}

func TestFailedExportsChangeNoFile(t *testing.T) {
	db := openDB(t)
	mustLoad(t, db, File{Kind: Vectors, Path: "v.csv"}.with("id,x\n\"a\nb\",1\n"))
	path := writeFile(t, "v.npy", "older")
	_, err := export(db, path, ExportOptions{})
	wantMessage(t, err, `cannot hold the id "a\nb"`)
	left, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	content, err := os.ReadFile(path)
	must(t, err)
	wantText(t, fmt.Sprint(len(left), " ", string(content)), "1 older")
}
