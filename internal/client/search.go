package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/query"
)

// Similar is [service.Local.Similar].
func (c *Client) Similar(ctx context.Context, search service.Search) (service.Answer, error) {
	return call[service.Answer](ctx, c, http.MethodPost, "similar", search)
}

// SimilarEach is [service.Local.SimilarEach], but each of its requests has a snapshot of its own.
func (c *Client) SimilarEach(ctx context.Context, criteria service.Criteria, targets iter.Seq2[query.Target, error], visit func(service.Answer) error) error {
	if targets == nil {
		targets = c.embedded(ctx, query.Search{}.In(criteria.Property).Property())
	}
	noted := false
	return inPieces(targets, func(piece []query.Target) error {
		batch := service.Batch{Criteria: criteria, Queries: make([]service.Target, len(piece))}
		for i, target := range piece {
			batch.Queries[i] = service.Target{ID: target.ID, Vector: target.Vector}
		}
		found, err := call[service.Answers](ctx, c, http.MethodPost, "similar/batch", batch)
		for i := 0; i < len(found.Answers) && err == nil; i++ {
			if noted {
				found.Answers[i].Notes = nil
			}
			noted, err = true, visit(found.Answers[i])
		}
		return err
	})
}

// embedded lists the nodes that have a vector in property.
func (c *Client) embedded(ctx context.Context, property string) iter.Seq2[query.Target, error] {
	return func(yield func(query.Target, error) bool) {
		for after := uint32(0); ; {
			path := fmt.Sprintf("nodes?bare=true&limit=10000&embedded=%s&after=%d", url.QueryEscape(property), after)
			page, err := call[service.NodePage](ctx, c, http.MethodGet, path, nil)
			if err != nil {
				yield(query.Target{}, err)
				return
			}
			for _, node := range page.Nodes {
				if !yield(query.Target{ID: node.ID}, nil) {
					return
				}
			}
			if after = page.Next; after == 0 {
				return
			}
		}
	}
}

// Score is [service.Local.Score], but may take several requests.
func (c *Client) Score(ctx context.Context, request service.Scoring) (service.Scores, error) {
	scores, err := call[service.Scores](ctx, c, http.MethodPost, "score", request)
	if half := len(request.Links) / 2; pastLimit(err) && half > 0 {
		first, second := request, request
		first.Links, second.Links = request.Links[:half], request.Links[half:]
		if scores, err = c.Score(ctx, first); err == nil {
			more, err := c.Score(ctx, second)
			return service.Scores{Scores: append(scores.Scores, more.Scores...)}, err
		}
	} else if err == nil && len(scores.Scores) != len(request.Links) {
		err = fmt.Errorf("%s gave %d scores for %d links", c.base, len(scores.Scores), len(request.Links))
	}
	return scores, err
}

func pastLimit(err error) bool {
	return errors.Is(err, service.ErrTooLarge) || errors.Is(err, service.ErrTooMuch) || errors.Is(err, context.DeadlineExceeded)
}

// inPieces passes items to send at least once, in pieces that grow while they are quick and shrink when they meet one
// of the server's limits.
func inPieces[T any](items iter.Seq2[T, error], send func([]T) error) error {
	const quick = time.Second
	size, largest := 64, 1<<14
	var pending []T
	step := func() error {
		count, start := min(size, len(pending)), time.Now()
		err := send(pending[:count])
		if pastLimit(err) && count > 1 {
			size, largest = count/2, count/2
			return nil
		}
		if pending = pending[count:]; time.Since(start) < quick {
			size = min(2*size, largest)
		}
		return err
	}
	for item, err := range items {
		for pending = append(pending, item); err == nil && len(pending) > size; {
			err = step()
		}
		if err != nil {
			return err
		}
	}
	for {
		if err := step(); err != nil || len(pending) == 0 {
			return err
		}
	}
}

// Query is [service.Local.Query], but runs the query at once.
func (c *Client) Query(ctx context.Context, request service.Query) (service.Result, error) {
	table, err := call[service.Table](ctx, c, http.MethodPost, "query", request)
	rows := func(yield func([]any, error) bool) {
		for _, encoded := range table.Rows {
			value, err := service.ParseValue(encoded)
			row, _ := value.([]any)
			if err == nil && len(row) != len(table.Columns) {
				err = fmt.Errorf("%s gave a row of %d values for %d columns", c.base, len(row), len(table.Columns))
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
	return service.Result{Columns: table.Columns, Rows: rows, Notes: table.Notes}, err
}
