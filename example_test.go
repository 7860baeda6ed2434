package cairn_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/walkers"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// openShop returns a database in which three readers bought science fiction and two bought Austen.
func openShop() (db *cairn.DB, remove func()) {
	folder, err := os.MkdirTemp("", "shop")
	check(err)
	db, err = cairn.Open(folder, nil)
	check(err)
	prices := map[string]int{"dune": 12, "solaris": 25, "ubik": 9, "emma": 8, "persuasion": 7}
	check(db.Update(func(tx *cairn.Tx) error {
		for _, basket := range []string{"ana dune solaris", "bo dune solaris ubik", "cy solaris ubik", "di emma persuasion", "ed emma"} {
			reader, books, _ := strings.Cut(basket, " ")
			check(tx.AddNode(cairn.Node{ID: reader, Labels: []string{"Reader"}}))
			for book := range strings.FieldsSeq(books) {
				check(tx.PutNode(cairn.Node{ID: book, Labels: []string{"Book"}, Props: cairn.Props{"price": prices[book]}}))
				_, err := tx.AddEdge(cairn.Edge{From: reader, To: book, Type: "BOUGHT"})
				check(err)
			}
		}
		return nil
	}))
	return db, func() {
		check(db.Close())
		check(os.RemoveAll(folder))
	}
}

func Example() {
	db, remove := openShop()
	defer remove()
	ctx := context.Background()

	report, err := db.Embed(ctx, "embedding", embedder.Node2Vec{Q: 0.5})
	check(err)
	fmt.Println(report.Embedded, "nodes have a vector")

	hits, err := db.Similar(ctx, query.Like("dune").Where("n.price < $max", query.Params{"max": 20}).Top(1))
	check(err)
	fmt.Println("like dune, and under 20:", hits[0].ID)

	hits, err = db.Similar(ctx, query.Like("ed").Labels("Book").Unlinked("BOUGHT").Top(1))
	check(err)
	fmt.Println("for ed:", hits[0].ID)
	// Output:
	// 10 nodes have a vector
	// like dune, and under 20: ubik
	// for ed: persuasion
}

func ExampleDB_View() {
	db, remove := openShop()
	defer remove()

	check(db.View(func(s *cairn.Snapshot) error {
		buyers, err := s.Neighbors("solaris", cairn.In, "BOUGHT")
		check(err)
		reason, err := s.Why(context.Background(), "dune", "ubik")
		fmt.Println(buyers, reason.Path)
		return err
	}))
	// Output: [ana bo cy] [dune bo ubik]
}

// An application's own vectors, such as text embeddings, are searchable as soon as they are written.
func ExampleTx_Similar() {
	db, remove := openShop()
	defer remove()

	check(db.Update(func(tx *cairn.Tx) error {
		check(tx.SetProps("dune", cairn.Props{"blurb": []float32{3, 4}}))
		check(tx.SetProps("emma", cairn.Props{"blurb": []float32{0, 1}}))
		hits, err := tx.Similar(context.Background(), query.Near([]float32{1, 0}).In("blurb").Show("price"))
		fmt.Println(hits)
		return err
	}))
	// Output: [{dune 0.6 map[price:12]} {emma 0 map[price:8]}]
}

func ExampleDB_Walks() {
	db, remove := openShop()
	defer remove()

	steps := 0
	for walk, err := range db.Walks(context.Background(), walkers.Selection{}, walkers.Plan{Walks: 2, Length: 4}) {
		check(err)
		steps += len(walk) - 1
	}
	fmt.Println(steps, "steps")
	// Output: 60 steps
}
