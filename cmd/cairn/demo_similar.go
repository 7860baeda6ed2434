package main

import (
	"context"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/query"
)

func (a *app) similar(ctx context.Context, s *cairn.Snapshot, f similarFlags, search query.Search) error {
	return a.printRows("", f.columns(), func(add addRow) error {
		return s.SimilarEach(ctx, search, f.targets(ctx), func(target query.Target, hits []query.Hit) (err error) {
			for i := 0; i < len(hits) && err == nil; i++ {
				err = add(target.ID, hits[i].ID, hits[i].Score)
			}
			return err
		})
	})
}
