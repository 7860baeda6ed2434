package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/query"
)

type similarFlags struct {
	set *pflag.FlagSet
	service.Search

	ids, params       []string
	queries, out      string
	all               bool
	k, within         int
	byType            string
	threshold, effort float64
}

func (a *app) similarCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "similar DB [ID...]",
		Short: "List the nodes that are most like a node or a vector",
		Long: `List the nodes that are most like each given node or vector, best first.

A node is left out of its own answer, which holds nodes of its label unless --label, --any-label or a label in
--where says otherwise. Conditions never cost results: there are k rows, or as many as match.`,
		Example: `  cairn similar shop.db dune
  cairn similar shop.db dune -k 5 --where "n.price < 20 AND n.title CONTAINS 'Mars'" --show title,price
  cairn similar shop.db ana --recommend --why
  cairn similar teams.db ana bo --complete
  cairn similar shop.db --like dune --like solaris --unlike emma
  cairn similar shop.db --all --out neighbours.csv`,
		Args: takesDatabase(math.MaxInt),
	}
	f := similarFlags{set: cmd.Flags()}
	f.set.SortFlags = false
	f.set.IntVarP(&f.k, "top", "k", query.DefaultTop, "how many nodes to list for each query")
	f.set.StringVar(&f.Property, "property", query.DefaultProperty, "the vector property to search")
	f.set.StringVar(&f.queries, "queries", "", "a `file` of ids, one a line (a .csv may have the header id), or of vectors")
	f.set.BoolVar(&f.all, "all", false, "ask about every node that has a vector")
	f.set.BoolVar(&f.Recommend, "recommend", false, "list what each node is likeliest to be linked to and is not yet, such as items for a user")
	f.set.BoolVar(&f.Complete, "complete", false, "list the nodes likeliest to form a hyperedge with all the given ids")
	f.set.StringVar(&f.byType, "by-type", "", "judge by the edges of this `type`, in a multiplex embedding")
	f.set.StringArrayVar((*[]string)(&f.Like), "like", nil, "make one list from all the nodes given by this flag (`id`)")
	f.set.StringArrayVar((*[]string)(&f.Unlike), "unlike", nil, "with --like, steer away from this node (`id`); repeatable")
	f.set.StringVar(&f.Combine, "combine", "mean", "with --like, score by the liked nodes' mean or by the nearest")
	f.set.StringArrayVar((*[]string)(&f.Where), "where", nil, "a Cypher `condition` on the candidate n")
	f.set.StringArrayVar(&f.params, "param", nil, "`NAME=VALUE` for $NAME in --where; the value is JSON, or else text")
	f.set.StringArrayVar((*[]string)(&f.Labels), "label", nil, "list only nodes with this `label`; repeatable")
	f.set.BoolVar(&f.AnyLabel, "any-label", false, "list nodes of any label")
	f.set.IntVar(&f.within, "within", 0, "list only nodes at most this many `hops` away")
	f.set.BoolVar(&f.Unlinked, "unlinked", false, "list only nodes that have no edge to the query")
	f.set.StringArrayVar((*[]string)(&f.Types), "type", nil, "for --within, --unlinked and --recommend, count only edges of this `type`; repeatable")
	f.set.Float64Var(&f.threshold, "threshold", 0, "list only nodes with this `score` or a better one")
	f.set.BoolVar(&f.Exact, "exact", false, "score every vector instead of using the index")
	f.set.Float64Var(&f.effort, "effort", 1, "above 1 for more recall, below for more speed")
	f.set.StringSliceVar((*[]string)(&f.Show), "show", nil, "`properties` to print beside each node")
	f.set.BoolVar(&f.Why, "why", false, "print shared neighbours and a short path")
	f.set.StringVar(&f.out, "out", "", "write to this `file`: .csv, .json or .txt, optionally .gz")
	cmd.MarkFlagsMutuallyExclusive("label", "any-label")
	cmd.MarkFlagsMutuallyExclusive("exact", "effort")
	cmd.MarkFlagsMutuallyExclusive("recommend", "complete")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.ids = args[1:]; f.Complete && len(f.Like) == 0 {
			f.ids, f.Like = nil, f.ids
		}
		if err := f.finish(); err != nil {
			return err
		}
		return a.use(args[0], toRead, func(db database) error { return a.printSimilar(cmd.Context(), db, f) })
	}
	return cmd
}

func (f similarFlags) check() error {
	sources := slices.DeleteFunc([]bool{len(f.ids) > 0, f.queries != "", f.all, len(f.Like) > 0}, func(given bool) bool { return !given })
	switch {
	case f.Complete && len(f.Like) == 0:
		return errors.New("--complete needs the ids of the hyperedge's other members")
	case len(sources) != 1:
		return errors.New("ask in one way: with ids, --queries, --all or --like")
	case len(f.Like) == 0 && (len(f.Unlike) > 0 || f.set.Changed("combine")):
		return errors.New("--unlike and --combine go with --like")
	case f.Combine != "mean" && f.Combine != "nearest":
		return fmt.Errorf("--combine must be mean or nearest, not %q", f.Combine)
	case len(f.Types) > 0 && !f.Unlinked && !f.Recommend && !f.set.Changed("within"):
		return errors.New("--type goes with --within, --unlinked or --recommend; for likeness in one edge type, give --by-type")
	}
	return nil
}

// finish checks the flags, and completes the search with those that count only if they are given.
func (f *similarFlags) finish() error {
	f.K, f.Effort = &f.k, &f.effort
	f.Within, f.ByType, f.Threshold = ifGiven(f.set, "within", f.within), ifGiven(f.set, "by-type", f.byType), ifGiven(f.set, "threshold", f.threshold)
	params, err := parseParams(f.params)
	f.Params = service.Props(params)
	return errors.Join(f.check(), err)
}

func ifGiven[T any](flags *pflag.FlagSet, name string, value T) *T {
	if !flags.Changed(name) {
		return nil
	}
	return &value
}

func parseParams(pairs []string) (query.Params, error) {
	params := query.Params{}
	for _, pair := range pairs {
		name, text, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("--param %s: write it as NAME=VALUE", pair)
		}
		params[name] = text
		if json.Valid([]byte(text)) {
			var err error
			if params[name], err = service.ParseValue([]byte(text)); err != nil {
				return nil, fmt.Errorf("--param %s: %w", name, err)
			}
		}
	}
	return params, nil
}

func (f similarFlags) columns() []string {
	columns := []string{"query", "id", "score"}
	for _, key := range f.Show {
		if slices.Contains(columns, key) || f.Why && (key == "shared" || key == "path") {
			key = "n." + key
		}
		columns = append(columns, key)
	}
	if f.Why {
		columns = append(columns, "shared", "path")
	}
	return columns
}

func (a *app) printSimilar(ctx context.Context, db database, f similarFlags) error {
	return a.printRows(f.out, f.columns(), func(add addRow) error {
		var row []any
		addHits := func(answer service.Answer) error {
			for _, note := range answer.Notes {
				a.say("Note: %s", printable(note))
			}
			row = append(row[:0], answer.Query)
			for i := range answer.Hits {
				hit := &answer.Hits[i]
				row = append(row[:1], &hit.ID, &hit.Score)
				for _, key := range f.Show {
					row = append(row, hit.Props[key])
				}
				if hit.Why != nil {
					row = append(row, listShared(*hit.Why), strings.Join(hit.Why.Path, " - "))
				}
				if err := add(row...); err != nil {
					return err
				}
			}
			return nil
		}
		if len(f.Like) == 0 {
			return db.SimilarEach(ctx, f.Criteria, f.targets(ctx), addHits)
		}
		answer, err := db.Similar(ctx, f.Search)
		answer.Query = strings.Join(f.Like, " + ")
		return errors.Join(err, addHits(answer))
	})
}

func listShared(reason service.Reason) string {
	const shown = 3
	shared := strings.Join(reason.Shared[:min(shown, len(reason.Shared))], ", ")
	if reason.SharedCount > shown {
		shared += " and " + strconv.Itoa(reason.SharedCount-shown) + " more"
	}
	return shared
}
