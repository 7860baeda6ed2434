package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv/graphio"
	"github.com/cairn/cairn/query"
)

//go:generate go run ./internal/stdlib stdlib.csv
//go:embed stdlib.csv
var stdlibImports string

func (a *app) demoCommand() *cobra.Command {
	var keep string
	var serve bool
	cmd := &cobra.Command{
		Use:   "demo [PACKAGE...]",
		Short: "Run the whole job on the import graph of Go's standard library",
		Long: `Store the import graph of Go's standard library, embed it, and list the packages that are most alike.

The database sees only which package imports which: the names mean nothing to it.`,
		Example: `  cairn demo
  cairn demo --serve
  cairn demo image/png --keep stdlib.db`,
		RunE: func(cmd *cobra.Command, packages []string) (err error) {
			if len(packages) == 0 {
				packages = []string{"crypto/sha256", "image/png", "go/parser"}
			}
			path := keep
			if keep == "" {
				if path, err = os.MkdirTemp("", "cairn-demo"); err != nil {
					return err
				}
				defer func() { err = errors.Join(err, os.RemoveAll(path)) }()
			} else if _, err := os.Lstat(keep); err == nil {
				return fmt.Errorf("--keep %s: it exists already", keep)
			}
			return a.withDB(path, cairn.Options{}, func(db *cairn.DB) error {
				if err := a.demo(cmd.Context(), db, packages); err != nil {
					return err
				}
				if !serve {
					a.say("\nTo see it on a map in your browser, run this again with --serve.")
					return nil
				}
				a.say("")
				return a.serve(cmd.Context(), db, path, serveFlags{listen: "127.0.0.1:0"})
			})
		},
	}
	cmd.Flags().StringVar(&keep, "keep", "", "keep the database in this new `folder`, to try the other commands on")
	cmd.Flags().BoolVar(&serve, "serve", false, "then serve the explorer for a browser, until Ctrl-C")
	return cmd
}

func (a *app) demo(ctx context.Context, db *cairn.DB, packages []string) error {
	start := time.Now()
	loaded, err := db.Load(ctx, cairn.LoadOptions{}, func(l *cairn.Loader) error {
		file := graphio.File{Kind: graphio.Edges, Path: "stdlib.csv", Reader: strings.NewReader(stdlibImports), Type: "IMPORTS"}
		if _, err := graphio.Import(ctx, l, []graphio.File{file}, graphio.ImportOptions{}); err != nil {
			return err
		}
		return noteFolders(l)
	})
	if err != nil {
		return err
	}
	a.say("Stored Go's standard library: %d packages and %d imports.", loaded.Nodes.Added, loaded.Edges.Added)
	if _, err := db.Embed(ctx, query.DefaultProperty, embedder.DeepWalk{Walks: 40, Window: 3, Dim: 64}, embedder.Progress(a.progress())); err != nil {
		return err
	}
	a.say("Trained a vector for each from random walks, %.1f s in all. The most alike:\n", time.Since(start).Seconds())
	return a.printSimilar(ctx, service.Local{DB: db}, similarFlags{ids: packages, Search: service.Search{Criteria: service.Criteria{K: new(5)}}})
}

// noteFolders gives each package its top folder, to colour a map by. Training does not see it.
func noteFolders(l *cairn.Loader) error {
	_, rows, _ := strings.Cut(stdlibImports, "\n")
	for id := range strings.FieldsSeq(strings.ReplaceAll(rows, ",", " ")) {
		folder, _, _ := strings.Cut(id, "/")
		if err := l.PutNode(cairn.Node{ID: id, Props: cairn.Props{"folder": folder}}); err != nil {
			return err
		}
	}
	return nil
}
