package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder/plot"
	"github.com/cairn/cairn/query"
)

func (a *app) plotCommand() *cobra.Command {
	var m plot.Map
	var method, out string
	cmd := &cobra.Command{
		Use:   "plot DB --out F",
		Short: "Draw the nodes as a map, in which like nodes lie together",
		Long: `Draw the nodes' vectors as a map, in which like nodes lie together.

Colours show a property's commonest values, or shade its numbers from low to high. A large graph is sampled.`,
		Example: `  cairn plot cora.db --color class --out cora.svg
  cairn plot shop.db --label Book --color price --layout pca --out books.png
  cairn plot cora.db --method node2vec:q=0.5 --color class --out node2vec.png`,
		Args: takesDatabase(0),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&out, "out", "", "the `file` to write: .svg or .png")
	flags.StringVar(&m.Property, "property", query.DefaultProperty, "the vector property to draw")
	flags.StringVar(&method, "method", "", methodHelp)
	flags.StringSliceVar(&m.Features, "features", nil, "draw these `properties` as they are, without an embedding")
	flags.StringArrayVar(&m.Labels, "label", nil, "draw only nodes with this `label`; repeatable")
	flags.StringVar(&m.Color, "color", "", "colour by this `property`, or by \"label\"")
	flags.BoolVar(&m.Categorical, "categorical", false, "take the numbers in --color as names, not amounts")
	flags.StringVar((*string)(&m.Layout), "layout", string(plot.TSNE), "tsne or pca")
	flags.Float64Var(&m.Perplexity, "perplexity", plot.DefaultPerplexity, "about how many neighbours t-SNE keeps near each node")
	flags.IntVar(&m.Sample, "sample", plot.DefaultSample, "the most nodes to draw")
	flags.Uint64Var(&m.Seed, "seed", 0, "seed of the sample, the layout and --method")
	flags.StringVar(&m.Title, "title", "", "the heading (default the property or method)")
	cmd.MarkFlagsMutuallyExclusive("property", "method", "features")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if out == "" {
			return errors.New("name the picture with --out, such as --out map.svg")
		}
		if err := cmp.Or(plot.CheckName(out), refuseZero(flags, "perplexity", "sample")); err != nil {
			return err
		}
		if method != "" || len(m.Features) > 0 {
			m.Property = ""
		}
		if method != "" {
			record, err := parseMethod(method, m.Seed)
			if err != nil {
				return err
			}
			m.Record, m.Title = &record, cmp.Or(m.Title, method)
		}
		return a.view(args[0], func(s *cairn.Snapshot) error {
			drawing, err := m.Draw(cmd.Context(), s.Snapshot, a.resources())
			if err != nil {
				return err
			}
			if drawing.Drawn < drawing.Total {
				a.say("The map shows a random sample of %d of the %d nodes; --sample changes that", drawing.Drawn, drawing.Total)
			}
			return drawing.Save(out)
		})
	}
	return cmd
}
