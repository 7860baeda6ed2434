// Command recommender is a book shop to start an application from. shop.go has the part to keep; this file fills it
// with made-up purchases, in a temporary folder, and asks it some questions.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/cairn/cairn"
)

var (
	catalogue = []struct {
		id, title string
		price     float64
	}{
		{"1", "Dune", 12}, {"2", "Solaris", 9}, {"3", "Ubik", 8}, {"4", "Hyperion", 25},
		{"5", "Emma", 6}, {"6", "Persuasion", 7}, {"7", "Middlemarch", 11}, {"8", "Jane Eyre", 8},
	}
	// baskets has the books of customers 1, 2 and so on.
	baskets = []string{"1 2", "1 2 3", "1 3 4", "2 3 4", "1 2 4", "5 6", "5 6 7", "5 7 8", "6 7 8", "5 6 8"}
)

func main() {
	folder, err := os.MkdirTemp("", "shop")
	if err == nil {
		err = errors.Join(run(context.Background(), folder, os.Stdout), os.RemoveAll(folder))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder string, out io.Writer) (err error) {
	db, err := cairn.Open(folder, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	shop := Shop{db}
	if err := fill(ctx, shop); err != nil {
		return err
	}
	if err := shop.Train(ctx); err != nil {
		return err
	}
	for _, book := range []string{"5", "7", "8"} { // A new customer needs no new training.
		if err := shop.Buy(ctx, "11", book); err != nil {
			return err
		}
	}
	cheap, cheapErr := shop.Recommend(ctx, "1", 20, 1)
	next, nextErr := shop.Recommend(ctx, "11", 20, 1)
	related, relatedErr := shop.Related(ctx, "1", 3)
	if err := errors.Join(cheapErr, nextErr, relatedErr); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "For customer 1, up to 20: %q\nFor new customer 11: %q\nLike Dune: %q\n", cheap, next, related)
	return err
}

// fill makes a commit of each book and purchase. For a long history, use [cairn.DB.Load] or "cairn import".
func fill(ctx context.Context, shop Shop) error {
	for _, book := range catalogue {
		if err := shop.Stock(book.id, book.title, book.price); err != nil {
			return err
		}
	}
	for i, basket := range baskets {
		for book := range strings.FieldsSeq(basket) {
			if err := shop.Buy(ctx, fmt.Sprint(i+1), book); err != nil {
				return err
			}
		}
	}
	return nil
}
