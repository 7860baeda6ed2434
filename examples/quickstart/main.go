// Command quickstart is the program in the README. It makes shop.db in the current folder.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/query"
)

func main() {
	ctx := context.Background()
	db, err := cairn.Open("shop.db", nil)
	check(err)
	defer func() { check(db.Close()) }()
	check(db.Update(func(tx *cairn.Tx) error {
		for _, e := range [][2]string{{"ana", "dune"}, {"ana", "solaris"}, {"bo", "dune"}, {"bo", "ubik"}, {"cy", "emma"}} {
			check(tx.PutNode(cairn.Node{ID: e[1], Labels: []string{"Book"}}))
			_, err := tx.AddEdge(cairn.Edge{From: e[0], To: e[1], Type: "BOUGHT"})
			check(err)
		}
		return nil
	}))
	_, err = db.Embed(ctx, "embedding", embedder.DeepWalk{})
	check(err)
	hits, err := db.Similar(ctx, query.Like("ana").Labels("Book").Unlinked().Top(1))
	fmt.Println(hits[0].ID, err) // ubik <nil>
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
