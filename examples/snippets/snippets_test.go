// Package snippets runs the Go code that the manual shows. A test in cmd/cairn checks that the manual quotes it exactly.
package snippets

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"gonum.org/v1/gonum/graph/network"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv/gonumview"
	"github.com/cairn/cairn/kv/graphio"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/server"
	"github.com/cairn/cairn/walkers"
)

// shop opens a graph of three users and three items, in a new working folder.
func shop(t *testing.T) (context.Context, *cairn.DB) {
	t.Chdir(t.TempDir())
	db, err := cairn.Open("shop.db", nil)
	testgraph.Must(t, err)
	t.Cleanup(func() { testgraph.Must(t, db.Close()) })
	nodes, edges := []cairn.Node{}, []cairn.Edge{{From: "ubik", To: "dune", Type: "CITES"}}
	for i, pair := range [][2]string{{"ana", "dune"}, {"bo", "ubik"}, {"cy", "emma"}} {
		props := cairn.Props{"title": pair[1], "genre": "novel", "price": 10 * i}
		nodes = append(nodes, cairn.Node{ID: pair[0], Labels: []string{"User"}}, cairn.Node{ID: pair[1], Labels: []string{"Item"}, Props: props})
		edges = append(edges, cairn.Edge{From: pair[0], To: pair[1], Type: "BOUGHT"})
	}
	_, err = db.Load(t.Context(), cairn.LoadOptions{}, testgraph.Fill(nodes, edges))
	testgraph.Must(t, err)
	return t.Context(), db
}

func embeddedShop(t *testing.T) (context.Context, *cairn.DB) {
	ctx, db := shop(t)
	_, err := db.Embed(ctx, "embedding", nil)
	testgraph.Must(t, err)
	return ctx, db
}

func TestImport(t *testing.T) {
	ctx, db := shop(t)
	testgraph.Must(t, os.WriteFile("orders.csv", []byte("user_id,product_id\nana,emma\n"), 0o600))
	files := []graphio.File{{Kind: graphio.Edges, Path: "orders.csv", From: "user_id", To: "product_id"}}
	changes, err := db.Load(ctx, cairn.LoadOptions{}, func(l *cairn.Loader) error {
		_, err := graphio.Import(ctx, l, files, graphio.ImportOptions{})
		return err
	})
	testgraph.Must(t, err)
	testgraph.Equal(t, "edges added", changes.Edges.Added, 1)
}

func TestExport(t *testing.T) {
	ctx, db := shop(t)
	err := db.View(func(s *cairn.Snapshot) error {
		_, err := graphio.Export(ctx, s.Snapshot, "shop.jsonl", graphio.ExportOptions{})
		return err
	})
	testgraph.Must(t, err)
}

func TestGonum(t *testing.T) {
	ctx, db := shop(t)
	testgraph.Must(t, db.View(func(s *cairn.Snapshot) error {
		g, err := gonumview.NewDirected(ctx, s.Snapshot, gonumview.Options{Types: []string{"CITES"}})
		if err != nil {
			return err
		}
		ranks := network.PageRankSparse(g, 0.85, 1e-6)
		testgraph.Equal(t, "the cited ranks higher", ranks[g.Named("dune").ID()] > ranks[g.Named("ubik").ID()], true)
		return nil
	}))
}

func TestMethod(t *testing.T) {
	ctx, db := shop(t)
	report, err := db.Embed(ctx, "embedding", embedder.NetMF{Window: 5})
	testgraph.Must(t, err)
	testgraph.Equal(t, "embedded", report.Embedded, 6)
}

func TestAttributes(t *testing.T) {
	ctx, db := shop(t)
	report, err := db.Embed(ctx, "embedding", embedder.Attributed{Features: []string{"title", "genre", "price"}})
	testgraph.Must(t, err)
	testgraph.Equal(t, "embedded", report.Embedded, 6)
}

func TestScore(t *testing.T) {
	ctx, db := embeddedShop(t)
	scores, err := db.Score(ctx, "embedding", cairn.Pair("ana", "dune"), cairn.Link{Nodes: []string{"ana", "bo", "cy"}})
	testgraph.Must(t, err)
	testgraph.Equal(t, "scores", len(scores), 2)
}

func TestSearch(t *testing.T) {
	ctx, db := embeddedShop(t)
	hits, err := db.Similar(ctx, query.Like("dune").Where("n.price < $max", query.Params{"max": 20}).Top(5))
	testgraph.Must(t, err)
	testgraph.Equal(t, "hits", len(hits), 1)
}

func TestPlace(t *testing.T) {
	ctx, db := embeddedShop(t)
	err := db.Update(func(tx *cairn.Tx) error {
		if _, err := tx.AddEdge(cairn.Edge{From: "di", To: "dune", Type: "BOUGHT"}); err != nil {
			return err
		}
		return tx.Place(ctx, "embedding", "di") // searchable at commit
	})
	testgraph.Must(t, err)
	_, err = db.Similar(ctx, query.Like("di"))
	testgraph.Must(t, err)
}

func TestWalks(t *testing.T) {
	ctx, db := shop(t)
	testgraph.Must(t, func() error {
		plan := walkers.Plan{Rule: walkers.Metapaths{"User-Item-User"}, Walks: 1}
		for walk, err := range db.Walks(ctx, walkers.Selection{}, plan) {
			if err != nil {
				return err
			}
			fmt.Println(walk)
		}
		return nil
	}())
}

func TestQuery(t *testing.T) {
	ctx, db := shop(t)
	testgraph.Must(t, func() error {
		result, err := db.Query(ctx, "MATCH ({id: $me})-[:BOUGHT]->(b) RETURN b.title", query.Params{"me": "ana"})
		if err != nil {
			return err
		}
		for row, err := range result.Rows() {
			if err != nil {
				return err
			}
			fmt.Println(result.Columns[0], row[0])
		}
		return nil
	}())
}

func TestHandler(t *testing.T) {
	_, db := shop(t)
	t.Setenv("CAIRN_TOKEN", "")
	mux, response := http.NewServeMux(), httptest.NewRecorder()
	testgraph.Must(t, func() error {
		handler, err := server.New(db, &server.Options{Token: os.Getenv("CAIRN_TOKEN")})
		if err != nil {
			return err
		}
		defer handler.Close() // before db.Close
		mux.Handle("/graph/", http.StripPrefix("/graph", handler))
		request := httptest.NewRequest(http.MethodGet, "http://localhost/graph/v1/stats", nil)
		request.RemoteAddr = "127.0.0.1:1"
		mux.ServeHTTP(response, request)
		return nil
	}())
	testgraph.Equal(t, "status", response.Code, http.StatusOK)
}
