package graphio

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/kv"
)

func TestIDSpacesKeepTablesApart(t *testing.T) {
	files := func(users, products, from string) []File {
		return []File{
			File{Kind: Edges, From: "user_id", To: "product_id", FromSpace: from, ToSpace: products}.with("user_id,product_id\n1,1\n"),
			File{Kind: Nodes, IDSpace: users}.with("id\n1\n"),
			File{Kind: Nodes, IDSpace: products}.with("id\n1\n"),
		}
	}
	db := openDB(t)
	for message, mistaken := range map[string][]File{
		"give each file an --id-space":       files("", "", ""),
		"give --from-space and --to-space":   files("User", "Product", ""),
		"give its node file --id-space User": files("", "Product", "User"),
	} {
		_, err := load(db, kv.LoadOptions{}, ImportOptions{}, mistaken...)
		wantMessage(t, err, message)
	}
	mustLoad(t, db, files("User", "Product", "User")...)
	wantText(t, dump(t, db), "Product:1 :Product\nUser:1 :User\nUser:1>Product:1")
}

func TestUnlistedEnds(t *testing.T) {
	files := func() []File {
		return []File{File{Kind: Nodes}.with("id\na\nb\n"), File{Kind: Edges}.with("src,dst\na,b\nb,c\nc,d\n")}
	}
	db, strict := openDB(t), ImportOptions{Strict: true}
	_, err := load(db, kv.LoadOptions{}, strict, files()...)
	wantMessage(t, err, `line 3: no node file lists "c"`)
	_, err = load(db, kv.LoadOptions{}, strict, File{Kind: Edges}.with("graph [\nedge [ source 1 target 2 ]\nnode [ id 1 ] ]"))
	wantMessage(t, err, `line 2: no node file lists "2"`)
	wantText(t, fmt.Sprint(mustLoad(t, db, files()...).Unlisted), "2")
}

func TestSyncAndKeys(t *testing.T) {
	db := openDB(t)
	files := func(nodes, edges string) []File {
		return []File{File{Kind: Nodes}.with("id,age\n" + nodes), File{Kind: Edges, Key: "order"}.with("order,src,dst,note\n" + edges)}
	}
	mustLoad(t, db, files("a,1\nb,2\nc,3\n", "1,a,b,x\n2,a,b,y\n3,a,c,z\n")...)
	_, err := load(db, kv.LoadOptions{Sync: true}, ImportOptions{}, files("a,\nb,2\n", "2,a,b,\n3,b,a,z\n")...)
	must(t, err)
	wantText(t, dump(t, db), "a>b order=\"2\"\nb age=2\nb>a note=\"z\" order=\"3\"")
}

func TestSyncClearsWhatOnlyLaterRowsHave(t *testing.T) {
	db := openDB(t)
	mustLoad(t, db, File{Kind: Nodes}.with("id,age\na,1\nb,2\nc,3\n"))
	_, err := load(db, kv.LoadOptions{Sync: true}, ImportOptions{}, File{Kind: Nodes}.with(`{"id":"a"}`+"\n"+`{"id":"b","age":5}`+"\n"+`{"id":"c"}`))
	must(t, err)
	wantText(t, dump(t, db), "a\nb age=5\nc")
}

func TestRowsOfVectorsNeedIDs(t *testing.T) {
	db := openDB(t)
	vectors := func(ids string) File {
		return File{Kind: Vectors, IDs: ids}.with(npyFile("<f4", "False", "(2, 2)", []float32{1, 2, 0.5, -4}))
	}
	_, err := load(db, kv.LoadOptions{}, ImportOptions{}, File{Kind: Nodes}.with("id\na\nb\n"), vectors(""))
	wantMessage(t, err, "the other files have no node 0")
	mustLoad(t, db, File{Kind: Nodes}.with("id\na\n"))
	for ids, message := range map[string]string{
		"":                                     "the database is not empty",
		writeFile(t, "few.txt", "a\n"):         "has only 1 ids",
		writeFile(t, "many.txt", "a\nb\nc\n"):  "has 3 ids",
		writeFile(t, "twice.txt", "a\nb\na\n"): "twice.txt, line 3",
	} {
		_, err := load(db, kv.LoadOptions{}, ImportOptions{}, vectors(ids))
		wantMessage(t, err, message)
	}
	mustLoad(t, db, vectors(writeFile(t, "ids.csv", "x,id\n1,a\n2,b\n")))
	wantText(t, dump(t, db), byID)
}

// The batches of a table, loaded beside its parsing, are compared with one transaction for all its rows.
func TestBatchesGiveWhatSingleEdgesDo(t *testing.T) {
	table := string(powerLaw(1, 99_999_000, 3*batchEdges/10))
	batched, single := openDB(t), openDB(t)
	mustLoad(t, batched, File{Kind: Edges}.with(table))
	must(t, single.Update(func(tx *kv.Tx) error {
		for _, line := range strings.Fields(table)[1:] {
			from, to, _ := strings.Cut(line, ",")
			_, err := tx.AddEdge(kv.Edge{From: from, To: to})
			must(t, err)
		}
		return nil
	}))
	wantText(t, dump(t, batched), dump(t, single))

	tooLong := "src,dst\na,b\na," + strings.Repeat("x", kv.MaxIDBytes+1) + table[len("src,dst"):] + "a,b,c\n"
	_, err := load(batched, kv.LoadOptions{}, ImportOptions{}, File{Kind: Edges}.with(tooLong))
	wantMessage(t, err, "line 3: ")
}

func TestImportEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := ImportOptions{Progress: func(_ string, done, total int64) {
		if done > total/2 {
			cancel()
		}
	}}
	_, err := openDB(t).Load(t.Context(), kv.LoadOptions{}, func(l *kv.Loader) error {
		_, err := Import(ctx, l, []File{File{Kind: Edges}.with(string(powerLaw(1, 0, 10_000)))}, options)
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got error %v", err)
	}
}

func TestRealFiles(t *testing.T) {
	data := os.Getenv("CAIRN_DATA")
	if data == "" {
		t.Skip("CAIRN_DATA does not name the folder of data sets")
	}
	for name, want := range map[string][2]int64{
		"as20graph.txt": {6474, 26467}, "out.subelj_euroroad_euroroad": {1174, 1417}, "chesapeake.mtx": {39, 170},
		"ca-netscience.mtx": {379, 914}, "karate.adjlist": {34, 156}, "marsden-edges.csv": {269, 2174}, "roles.csv": {6, 9},
		"person_knows_person_0_0.csv": {184, 825}, "tinkerpop-modern.xml": {6, 6}, "celegansneural.gml": {297, 2359},
		"cora.cites": {2708, 5429}, "follows.parquet": {4, 4},
	} {
		result := mustLoad(t, openDB(t), File{Kind: Edges, Path: filepath.Join(data, "wild", name)})
		wantText(t, fmt.Sprint(name, [2]int64{result.Nodes.Added, result.Edges.Added}), fmt.Sprint(name, want))
	}
}
