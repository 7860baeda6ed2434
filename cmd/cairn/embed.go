package main

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
)

type embedFlags struct {
	*methodFlags
	property         string
	replace, noIndex bool
}

func (a *app) embedCommand() *cobra.Command {
	var f embedFlags
	cmd := &cobra.Command{
		Use:   "embed DB",
		Short: "Train a vector for each node, and store it as a property",
		Long: `Train a vector for each node, and store it as a property.

Embedding a property again reuses the method and settings that it was made with, except those that you give.
The old vectors stay until the new ones are complete. One seed gives the same vectors on any number of threads.`,
		Example: `  cairn embed shop.db
  cairn embed shop.db --method node2vec --q 0.5 --type BOUGHT --property taste`,
		Args: takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withDB(args[0], cairn.Options{MustExist: true}, func(db *cairn.DB) error { return a.embed(cmd.Context(), db, f) })
		},
	}
	cmd.Flags().StringVar(&f.property, "property", "embedding", "the vector property to write")
	f.methodFlags = addMethodFlags(cmd.Flags(), false)
	cmd.Flags().BoolVar(&f.replace, "replace", false, "disregard how the property was made before; another method needs this")
	cmd.Flags().BoolVar(&f.noIndex, "no-index", false, "store the vectors for exact search only")
	return cmd
}

func (a *app) embed(ctx context.Context, db *cairn.DB, f embedFlags) error {
	options := append(f.options(), embedder.Progress(a.progress()))
	if f.replace {
		options = append(options, embedder.Replace())
	}
	if f.noIndex {
		options = append(options, embedder.NoIndex())
	}
	name := f.name
	if !f.replace && !f.flags.Changed("method") {
		err := db.View(func(s *cairn.Snapshot) error {
			old, err := embedder.ProvenanceOf(s.Stats().Vectors[f.property].VectorInfo)
			if old != nil {
				name = old.Method
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	method, err := embedder.NewMethod(name, f.settings)
	if err != nil {
		return err
	}
	start := time.Now()
	report, err := db.Embed(ctx, f.property, method, options...)
	if err != nil {
		return err
	}
	if err := db.View(func(s *cairn.Snapshot) error { return a.sayFeatures(s, f.property) }); err != nil {
		return err
	}
	if len(report.Skipped) > 0 {
		a.say("No vector for the nodes without an edge to follow: %s", sample(report.Skipped))
	}
	return a.printRecord(report, []string{"property", "method", "embedded", "skipped", "seconds"}, func(add addRow) error {
		return add(f.property, report.Method, report.Embedded, len(report.Skipped), time.Since(start).Round(10*time.Millisecond).Seconds())
	})
}

func (a *app) sayFeatures(s *cairn.Snapshot, property string) error {
	features, err := embedder.FeaturesOf(s.Snapshot, property)
	for _, feature := range features {
		a.say("Read %s as %s, in %d columns", printable(feature.Property), feature.Kind, feature.Columns)
	}
	return err
}

// sample lists the first few ids.
func sample(ids []string) string {
	const shown = 5
	var quoted []string
	for _, id := range ids[:min(shown, len(ids))] {
		quoted = append(quoted, strconv.Quote(id))
	}
	if len(ids) > shown {
		return strings.Join(quoted, ", ") + " and " + strconv.Itoa(len(ids)-shown) + " more (--format json lists all)"
	}
	return strings.Join(quoted, ", ")
}
