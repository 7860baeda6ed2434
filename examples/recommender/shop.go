package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/query"
)

// A Shop recommends books from who has bought what. It is safe for concurrent use.
type Shop struct{ db *cairn.DB }

// The prefixes keep customer 1 and book 1 apart.
func customerID(customer string) string { return "Customer:" + customer }
func bookID(book string) string         { return "Book:" + book }

var errNoID = fmt.Errorf("%w: an id is missing", cairn.ErrInvalid)

// Stock adds a book to the catalogue, or changes its title and price.
func (s Shop) Stock(book, title string, price float64) error {
	if book == "" {
		return errNoID
	}
	return s.db.Update(func(tx *cairn.Tx) error {
		return tx.PutNode(cairn.Node{ID: bookID(book), Labels: []string{"Book"}, Props: cairn.Props{"title": title, "price": price}})
	})
}

// Buy records a purchase. Once the shop is trained, the customer's recommendations follow it in the same commit, and a
// book that had no buyer can be recommended.
func (s Shop) Buy(ctx context.Context, customer, book string) error {
	if customer == "" {
		return errNoID
	}
	customer, book = customerID(customer), bookID(book)
	return s.db.Update(func(tx *cairn.Tx) error {
		number, err := tx.Number(book) // An edge would create the book.
		if err != nil {
			return err
		}
		if err := tx.PutNode(cairn.Node{ID: customer, Labels: []string{"Customer"}}); err != nil {
			return err
		}
		if _, err := tx.AddEdge(cairn.Edge{From: customer, To: book, Type: "BOUGHT"}); err != nil {
			return err
		}
		stale := []string{customer}
		if _, err := tx.Vector("embedding", number); errors.Is(err, cairn.ErrNoVector) { // A trained one is better.
			stale = append(stale, book)
		}
		// There is no vector to be had before the first training, or if both are new.
		if err := tx.Place(ctx, "embedding", stale...); !errors.Is(err, cairn.ErrNoVector) {
			return err
		}
		return nil
	})
}

// Train learns from all purchases so far, while the shop stays open.
func (s Shop) Train(ctx context.Context) error {
	_, err := s.db.Embed(ctx, "embedding", embedder.Bipartite{}, embedder.Types("BOUGHT"))
	return err
}

// Recommend returns the titles of up to k books, within a budget, that a customer does not have yet. It returns none
// for a customer of whom nothing is known, who is better shown the best sellers.
func (s Shop) Recommend(ctx context.Context, customer string, budget float64, k int) ([]string, error) {
	search := query.For(customerID(customer)).Where("n.price <= $budget", query.Params{"budget": budget})
	return s.titles(ctx, search.Top(k))
}

// Related returns the titles of up to k books that have the same kind of buyers as a book.
func (s Shop) Related(ctx context.Context, book string, k int) ([]string, error) {
	return s.titles(ctx, query.Like(bookID(book)).Top(k))
}

func (s Shop) titles(ctx context.Context, search query.Search) ([]string, error) {
	titles := []string{} // JSON has nil as null.
	hits, err := s.db.Similar(ctx, search.Show("title"))
	if errors.Is(err, cairn.ErrNoNode) || errors.Is(err, cairn.ErrNoVector) {
		return titles, nil
	}
	for _, hit := range hits {
		title, _ := hit.Props["title"].(string)
		titles = append(titles, title)
	}
	return titles, err
}
