package server

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/query"
)

func (h *Handler) addSearches() {
	route(h, "POST /v1/similar", "Find the nodes that are most like some nodes or a vector", h.similar)
	route(h, "POST /v1/similar/batch", "Run many searches in one snapshot", h.similarBatch)
	route(h, "POST /v1/score", "Say how likely some edges or hyperedges are", h.local.Score)
	route(h, "POST /v1/query", "Run a read-only Cypher query", h.query)
}

func (h *Handler) checkHits(criteria *service.Criteria, searches int) error {
	if criteria.K == nil && criteria.Top() > h.limits.K {
		criteria.K = &h.limits.K
	}
	if criteria.Top() > h.limits.K {
		return refusal.Errorf("k is %d, and the server's limit is %d", criteria.Top(), h.limits.K)
	}
	return h.limits.checkRows(searches * max(0, criteria.Top()))
}

func (h *Handler) similar(ctx context.Context, search service.Search) (service.Answer, error) {
	if err := h.checkHits(&search.Criteria, 1); err != nil {
		return service.Answer{}, err
	}
	return h.local.Similar(ctx, search)
}

func (h *Handler) similarBatch(ctx context.Context, batch service.Batch) (service.Answers, error) {
	if err := h.checkHits(&batch.Criteria, len(batch.Queries)); err != nil {
		return service.Answers{}, err
	}
	targets := func(yield func(query.Target, error) bool) {
		for _, target := range batch.Queries {
			if !yield(query.Target{ID: target.ID, Vector: target.Vector}, nil) {
				return
			}
		}
	}
	answers, size := make([]service.Answer, 0, len(batch.Queries)), 0
	err := h.local.SimilarEach(ctx, batch.Criteria, targets, func(answer service.Answer) error {
		for i := 0; i < len(answer.Hits) && len(batch.Show) > 0; i++ {
			encoded, _ := answer.Hits[i].Props.MarshalJSON() // The reply reports a failure.
			if size += len(encoded); int64(size) > h.limits.ResultBytes {
				return h.limits.tooManyBytes()
			}
		}
		answer.Hits = slices.Clone(answer.Hits)
		answers = append(answers, answer)
		return nil
	})
	return service.Answers{Answers: answers}, err
}

func (h *Handler) query(ctx context.Context, request service.Query) (service.Table, error) {
	request.MemoryBytes = h.limits.QueryBytes
	result, err := h.local.Query(ctx, request)
	if err != nil {
		return service.Table{}, err
	}
	rows, size := []json.RawMessage{}, int64(0)
	for row, err := range result.Rows {
		if err := cmp.Or(err, h.limits.checkRows(len(rows)+1)); err != nil {
			return service.Table{}, err
		}
		encoded, err := service.AppendValue(nil, row)
		if err != nil {
			return service.Table{}, err
		}
		if size += int64(len(encoded)); size > h.limits.ResultBytes {
			return service.Table{}, h.limits.tooManyBytes()
		}
		rows = append(rows, encoded)
	}
	return service.Table{Columns: result.Columns, Rows: rows, Notes: result.Notes}, nil
}
