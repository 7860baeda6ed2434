package cairn_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv/graphio"
	"github.com/cairn/cairn/query"
)

// printed returns the rows of a query as JSON, a row a line, or else its error.
func printed(result *query.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	var lines []string
	for row, err := range result.Rows() {
		if err != nil {
			return err.Error()
		}
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(row) // A failure shows as an empty line.
		lines = append(lines, strings.TrimSpace(line.String()))
	}
	return strings.Join(lines, "\n")
}

func bookshop(t *testing.T) *cairn.DB {
	db := open(t, nil, nil)
	testgraph.Must(t, db.Update(func(tx *cairn.Tx) error {
		for i, id := range []string{"ana", "ben", "cat", "dan"} {
			testgraph.Must(t, tx.PutNode(cairn.Node{ID: id, Labels: []string{"User"}, Props: cairn.Props{"age": []any{34, 27, 41, nil}[i]}}))
		}
		for i, title := range []string{"Dune", "Solaris", "Emma", "Ubik"} {
			props := cairn.Props{"title": title, "price": []float64{9.5, 12, 5, 25}[i], "embedding": [][]float32{{1, 0}, {0.8, 0.6}, {0, 1}, {0.96, 0.28}}[i]}
			testgraph.Must(t, tx.PutNode(cairn.Node{ID: strings.ToLower(title), Labels: []string{"Book"}, Props: props}))
		}
		for i, edge := range testgraph.Edges("ana>dune ana>emma ben>dune ben>solaris cat>ubik ana>ben ben>cat cat>dan") {
			if i < 5 {
				edge.Type, edge.Props = "BOUGHT", cairn.Props{"stars": []any{5, 3, 4, 5, nil}[i]}
			} else {
				edge.Type, edge.Weight = "KNOWS", new([]float64{2, 0.5, 1}[i-5])
			}
			_, err := tx.AddEdge(edge)
			testgraph.Must(t, err)
		}
		return nil
	}))
	testgraph.Must(t, db.Index(t.Context(), "price", nil))
	return db
}

func TestTheQueryReferenceIsRight(t *testing.T) {
	page, err := os.ReadFile("docs/queries.md")
	testgraph.Must(t, err)
	examples := regexp.MustCompile("(?s)```cypher\r?\n(.*?)```\\s*```\\w+(.*?)```").FindAllStringSubmatch(string(page), -1)
	testgraph.Equal(t, "examples with a result", len(examples), strings.Count(string(page), "```cypher"))
	db, unspaced := bookshop(t), func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, example := range examples {
		if got := printed(db.Query(t.Context(), example[1], query.Params{"me": "ana"})); unspaced(got) != unspaced(example[2]) {
			t.Errorf("%sgives\n%s\nand not%s", example[1], got, example[2])
		}
	}
}

func TestAQuerySeesItsSnapshotOrTransaction(t *testing.T) {
	const text = "MATCH ({id: 'dan'})-->(b) WHERE b.price < 2 RETURN b.id"
	db := bookshop(t)
	testgraph.Must(t, db.View(func(before *cairn.Snapshot) error {
		err := db.Update(func(tx *cairn.Tx) error {
			testgraph.Must(t, tx.PutNode(cairn.Node{ID: "new", Props: cairn.Props{"price": 1}}))
			_, err := tx.AddEdge(cairn.Edge{From: "dan", To: "new"})
			testgraph.Equal(t, "in the transaction", printed(tx.Query(t.Context(), text, nil)), `["new"]`)
			testgraph.Equal(t, "beside it", printed(db.Query(t.Context(), text, nil)), "")
			return err
		})
		testgraph.Equal(t, "in the old snapshot", printed(before.Query(t.Context(), text, nil)), "")
		return err
	}))
	testgraph.Equal(t, "afterwards", printed(db.Query(t.Context(), text, nil)), `["new"]`)
	testgraph.Must(t, db.Close())
	testgraph.Equal(t, "when closed", printed(db.Query(t.Context(), text, nil)), cairn.ErrClosed.Error())
}

// The answers were computed from the files by other means.
func TestQueriesOnRealData(t *testing.T) {
	flights := openData(t, graphio.File{Path: "openflights/nodes.csv", Kind: graphio.Nodes}, graphio.File{Path: "openflights/edges.csv", Kind: graphio.Edges})
	movies := openData(t, graphio.File{Path: "freebase-movies/nodes.csv.gz", Kind: graphio.Nodes}, graphio.File{Path: "freebase-movies/edges.csv.gz", Kind: graphio.Edges})
	for _, test := range []struct {
		db         *cairn.DB
		text, want string
	}{
		{flights, "MATCH (a)-[r]-() RETURN a.iata, count(*) AS links, sum(r.weight) ORDER BY links DESC LIMIT 1", `["AMS",248,903]`},
		{flights, "MATCH ({iata: 'LHR'})-[*0..10]-(b) RETURN count(DISTINCT b)", `[3188]`},
		{flights, "MATCH ({iata: 'GKA'})-[*..4]-({iata: 'LHR'}) RETURN count(*)", `[213]`},
		{flights, "MATCH (a)--(b)--(c)--(a) WHERE a.class = 'Norway' RETURN count(*)", `[5934]`},
		{flights, "MATCH (a), (b) WHERE a.city = b.city AND a.class <> b.class RETURN count(*)", `[132]`},
		{movies, "MATCH (a:Actor)<-[:STARS]-(m)-[:DIRECTED_BY]->(d) WITH a, d, count(m) AS films WHERE films > 2 RETURN count(*), max(films)", `[375,8]`},
		{movies, "MATCH (m:Movie) WHERE NOT (m)-[:WRITTEN_BY]->()<-[:WRITTEN_BY]-() RETURN count(m)", `[1401]`},
	} {
		testgraph.Equal(t, test.text, printed(test.db.Query(t.Context(), test.text, nil)), test.want)
	}
}
