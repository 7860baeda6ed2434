package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv/graphio"
	"github.com/cairn/cairn/query"
)

// scoreFileFlags are the flags of "cairn import" that bear on finding a row's nodes and type.
var scoreFileFlags = []string{"from", "to", "type", "id-space", "from-space", "to-space", "column", "columns", "header", "skip", "delimiter", "no-quotes", "encoding", "as"}

func (a *app) scoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score DB --pairs FILE | --hyperedges FILE",
		Short: "Say how likely edges or hyperedges are",
		Long: `Print each row of a file, in order, with the score that the embedding's method gives it.

Higher means that the edge is likelier, and in a signed graph that it is likelier positive. The score is empty for a
row with a node that does not exist or has no vector. The file is read as by "cairn import"; - is standard input.`,
		Example: `  cairn score shop.db --pairs candidates.csv --out scored.csv
  cairn score teams.db --hyperedges proposals.csv`,
		Args: takesDatabase(0),
	}
	var file graphio.File
	var property, out string
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&file.Path, "pairs", "", "a `file` of pairs: src, dst, and type if the method tells types apart")
	flags.StringVar(&file.Path, "hyperedges", "", "a `file` of hyperedges: members joined by |")
	flags.StringVar(&property, "property", query.DefaultProperty, "the vector property to score by")
	flags.StringVar(&out, "out", "", "write to this `file`: .csv, .json or .txt, optionally .gz")
	for _, flag := range fileFlags {
		if set := func(value string) error { return flag.set(&file, value) }; flag.name == "no-quotes" {
			flags.BoolFunc(flag.name, flag.usage, set)
		} else if slices.Contains(scoreFileFlags, flag.name) {
			flags.Func(flag.name, flag.usage, set)
		}
	}
	cmd.MarkFlagsOneRequired("pairs", "hyperedges")
	cmd.MarkFlagsMutuallyExclusive("pairs", "hyperedges")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if file.Kind = graphio.Edges; flags.Changed("hyperedges") {
			file.Kind = graphio.Hyperedges
		}
		if file.Path == "-" {
			file.Path, file.Reader = "standard input", cmd.InOrStdin()
		}
		return a.use(args[0], toRead, func(db database) error { return a.score(cmd.Context(), db, property, file, out) })
	}
	return cmd
}

func (a *app) score(ctx context.Context, db database, property string, file graphio.File, out string) error {
	if _, err := db.Score(ctx, service.Scoring{Property: property}); err != nil { // Before a long file is read.
		return err
	}
	rows := scoredRows{db: db, property: property}
	var columns []string
	// The columns are known only once reading has begun, so the rows are pulled.
	next, stop := iter.Pull2(readRows(ctx, file, &columns))
	defer stop()
	row, err, more := next()
	if err != nil {
		return err
	}
	err = a.printRows(out, withScoreColumn(columns), func(add addRow) error {
		for ; more; row, err, more = next() {
			if err != nil {
				return err
			}
			if rows.hold(row); len(rows.cells) == scoreBatch {
				if err := rows.flush(ctx, add); err != nil {
					return err
				}
			}
		}
		return rows.flush(ctx, add)
	})
	if err == nil && rows.unscored > 0 {
		a.say("Note: %d of %d rows have no score, such as line %s", rows.unscored, rows.count, printable(rows.firstReason))
	}
	return err
}

func readRows(ctx context.Context, file graphio.File, columns *[]string) iter.Seq2[graphio.Row, error] {
	errStopped := errors.New("stopped")
	return func(yield func(graphio.Row, error) bool) {
		header := func(names []string) error { *columns = names; return nil }
		err := graphio.ReadRows(ctx, file, header, func(row graphio.Row) error {
			if !yield(row, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(graphio.Row{}, err)
		}
	}
}

// withScoreColumn renames a column of the input that is called score, as in a file that has been scored before.
func withScoreColumn(input []string) []string {
	columns, renamed := slices.Clone(input), "input_score"
	for i, column := range columns {
		if column == "score" {
			for slices.Contains(columns, renamed) {
				renamed = "input_" + renamed
			}
			columns[i] = renamed
		}
	}
	return append(columns, "score")
}

// scoreBatch is how many rows are scored at a time, on all threads.
const scoreBatch = 1 << 14

// scoredRows holds rows until a batch is full, and counts those that get no score.
type scoredRows struct {
	db       database
	property string

	lines []int
	cells [][]any
	links []cairn.Link

	count, unscored int
	firstReason     string
}

func (r *scoredRows) hold(row graphio.Row) {
	cells := make([]any, len(row.Cells), len(row.Cells)+1)
	for i, cell := range row.Cells {
		cells[i] = cell
	}
	link := cairn.Link{Nodes: slices.Clone(row.Members), Type: row.Type}
	if row.From != "" {
		link.Nodes = []string{row.From, row.To}
	}
	r.lines, r.cells, r.links = append(r.lines, row.Line), append(r.cells, cells), append(r.links, link)
}

func (r *scoredRows) flush(ctx context.Context, add addRow) error {
	scorable := func(link cairn.Link) bool { return len(link.Nodes) >= 2 && len(link.Nodes) <= embedder.MaxMembers }
	asked := slices.DeleteFunc(slices.Clone(r.links), func(link cairn.Link) bool { return !scorable(link) })
	answer, err := r.db.Score(ctx, service.Scoring{Property: r.property, Links: asked})
	scores := answer.Scores
	for i := 0; i < len(r.links) && err == nil; i++ {
		var score service.Score
		if scorable(r.links[i]) {
			score, scores = scores[0], scores[1:]
		} else {
			score.Missing = &service.Error{Message: fmt.Sprintf("a score takes from 2 to %d members, not %d", embedder.MaxMembers, len(r.links[i].Nodes))}
		}
		var value any
		if r.count++; score.Value != nil {
			value = *score.Value
		} else if r.unscored++; r.unscored == 1 {
			r.firstReason = fmt.Sprintf("%d: %v", r.lines[i], score.Missing)
		}
		err = add(append(r.cells[i], value)...)
	}
	r.lines, r.cells, r.links = r.lines[:0], r.cells[:0], r.links[:0]
	return err
}
