package service

import (
	"cmp"
	"context"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
)

// An Embedding asks for vectors to be trained. What it leaves out stays as the property's record has it.
type Embedding struct {
	Property string         `json:"property,omitempty" default:"embedding"`
	Method   string         `json:"method,omitempty" doc:"By default the property's own, or else deepwalk."`
	Settings map[string]any `json:"settings,omitempty" doc:"The method's settings, named as the flags of cairn embed."`

	Seed      *uint64       `json:"seed,omitempty"`
	Labels    Texts         `json:"labels,omitzero" doc:"Use only nodes with any of these labels."`
	Types     Texts         `json:"types,omitzero" doc:"Use only edges of these types."`
	Direction *kv.Direction `json:"direction,omitempty" enum:"both,out,in"`
	Weight    *string       `json:"weight,omitempty" doc:"The edge property to use as the weight, or none."`

	Update  bool `json:"update,omitempty" doc:"Train nothing: give a vector to each node that lacks one, from the stored model."`
	Refresh bool `json:"refresh,omitempty" doc:"As update, and also to each node whose edges have changed."`
	Fresh   bool `json:"fresh,omitempty" doc:"Do not align the new vectors with the old."`
	DryRun  bool `json:"dry_run,omitempty" doc:"Say what it would take, and change nothing."`
	Replace bool `json:"replace,omitempty" doc:"Disregard how the property was made before. Another method needs this."`
	NoIndex bool `json:"no_index,omitempty" doc:"Store the vectors for exact search only."`
}

// Embedded says what an [Embedding] did.
type Embedded struct {
	embedder.Report
	Features []embedder.Feature `json:"features,omitempty"`
	Seconds  float64            `json:"seconds"`
}

func (e Embedding) options() (options []embedder.Option) {
	add := func(given bool, option func() embedder.Option) {
		if given {
			options = append(options, option())
		}
	}
	add(e.Seed != nil, func() embedder.Option { return embedder.Seed(*e.Seed) })
	add(e.Labels != nil, func() embedder.Option { return embedder.Labels(e.Labels...) })
	add(e.Types != nil, func() embedder.Option { return embedder.Types(e.Types...) })
	add(e.Direction != nil, func() embedder.Option { return embedder.Direction(*e.Direction) })
	add(e.Weight != nil, func() embedder.Option { return embedder.Weight(*e.Weight) })
	add(e.Update, embedder.Update)
	add(e.Refresh, embedder.Refresh)
	add(e.Fresh, embedder.Fresh)
	add(e.DryRun, embedder.DryRun)
	add(e.Replace, embedder.Replace)
	add(e.NoIndex, embedder.NoIndex)
	return options
}

// method is nil if the request leaves it wholly to the record.
func (e Embedding) method(stats kv.Stats) (embedder.Method, error) {
	var recorded string
	if !e.Replace {
		old, err := embedder.ProvenanceOf(stats.Vectors[e.Property].VectorInfo)
		if err != nil {
			return nil, err
		} else if old != nil {
			recorded = old.Method
		}
	}
	if len(e.Settings) == 0 && (e.Method == "" || e.Method == recorded && (e.Update || e.Refresh)) {
		return nil, nil
	}
	return embedder.NewMethod(cmp.Or(e.Method, recorded, embedder.Methods()[0].Name()), e.Settings)
}

// Embed trains vectors and stores them.
func (l Local) Embed(ctx context.Context, request Embedding, report progress.Func) (done Embedded, err error) {
	request.Property = cmp.Or(request.Property, query.DefaultProperty)
	stats, err := l.Stats(ctx)
	if err != nil {
		return done, err
	}
	method, err := request.method(stats)
	if err != nil {
		return done, err
	}
	start := time.Now()
	if done.Report, err = l.DB.Embed(ctx, request.Property, method, append(request.options(), embedder.Progress(report))...); err != nil {
		return done, err
	}
	done.Skipped = orEmpty(done.Skipped)
	done.Seconds = time.Since(start).Round(10 * time.Millisecond).Seconds()
	if request.DryRun || done.Updated {
		return done, nil
	}
	done.Features, err = View(l.DB, func(s *cairn.Snapshot) ([]embedder.Feature, error) {
		return embedder.FeaturesOf(s.Snapshot, request.Property)
	})
	return done, err
}
