package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/sheet"
	"github.com/cairn/cairn/walkers"
)

func (a *app) walkCommand() *cobra.Command {
	var out string
	var summary bool
	cmd := &cobra.Command{
		Use:   "walk DB",
		Short: "Write the random walks that a method trains on",
		Long: `Write the random walks that a method trains on, one a line.

As text, ids are separated by spaces, so an id that holds one needs CSV or JSON.`,
		Example: `  cairn walk shop.db --walks 1 --length 20 --out walks.txt
  cairn walk shop.db --method node2vec --q 0.5 --summary
  cairn walk shop.db --method metapath2vec --metapath User-Item-User
  cairn walk shop.db --method temporal --time ordered_at`,
		Args: takesDatabase(0),
	}
	m := addMethodFlags(cmd.Flags(), true)
	cmd.Flags().StringVar(&out, "out", "", "write to this `file`: .txt, .csv or .json, optionally .gz")
	cmd.Flags().BoolVar(&summary, "summary", false, "make all the walks, but print only their counts")
	cmd.MarkFlagsMutuallyExclusive("out", "summary")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		method, err := embedder.NewMethod(m.name, m.settings)
		if err != nil {
			return err
		}
		return a.view(args[0], func(s *cairn.Snapshot) error {
			corpus, err := s.MethodCorpus(cmd.Context(), method, m.selection, m.seed, a.progress())
			switch {
			case err != nil:
				return err
			case summary:
				err = a.printWalkSummary(cmd.Context(), corpus)
			default:
				err = a.output(out, func(w io.Writer, format string) error { return writeWalks(cmd.Context(), w, format, corpus) })
			}
			return errors.Join(err, corpus.Close())
		})
	}
	return cmd
}

func (a *app) printWalkSummary(ctx context.Context, corpus *walkers.Corpus) error {
	summary, err := corpus.Summarize(ctx)
	if err != nil {
		return err
	}
	return a.printRecord(summary, []string{"walks", "steps", "dead_ends", "reached"}, func(add addRow) error {
		return add(summary.Walks, summary.Steps, summary.DeadEnds, float32(summary.Reached))
	})
}

func writeWalks(ctx context.Context, w io.Writer, format string, corpus *walkers.Corpus) error {
	layout := map[string]walkers.TextLayout{
		tableFormat: {Spell: wordID, Between: " ", LineEnd: "\n"},
		csvFormat:   {Spell: csvID, Between: ",", LineEnd: "\n"},
		jsonFormat:  {Spell: jsonID, LineStart: "[", Between: ",", LineEnd: "]\n"},
	}
	return corpus.WriteText(ctx, w, layout[format])
}

func wordID(id string) (string, error) {
	if strings.ContainsFunc(id, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return "", fmt.Errorf("the id %q holds a space, which separates ids in text; write CSV or JSON instead", id)
	}
	return id, nil
}

func csvID(id string) (string, error) { return string(appendCell(nil, sheet.Escape(id))), nil }

func jsonID(id string) (string, error) {
	encoded, err := json.Marshal(id)
	return string(encoded), err
}
