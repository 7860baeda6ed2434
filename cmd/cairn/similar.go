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

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/query"
)

type similarFlags struct {
	set *pflag.FlagSet

	ids, liked, disliked      []string
	queries, combine          string
	all                       bool
	property, out             string
	k, within                 int
	where, params, labels     []string
	types, show               []string
	anyLabel, unlinked, exact bool
	why, recommend, complete  bool
	byType                    string
	threshold, effort         float64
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
	f.set.StringVar(&f.property, "property", query.DefaultProperty, "the vector property to search")
	f.set.StringVar(&f.queries, "queries", "", "a `file` of ids, one a line, or of vectors")
	f.set.BoolVar(&f.all, "all", false, "ask about every node that has a vector")
	f.set.BoolVar(&f.recommend, "recommend", false, "list what each node is likeliest to be linked to and is not yet, such as items for a user")
	f.set.BoolVar(&f.complete, "complete", false, "list the nodes likeliest to form a hyperedge with all the given ids")
	f.set.StringVar(&f.byType, "by-type", "", "judge by the edges of this `type`, in a multiplex embedding")
	f.set.StringArrayVar(&f.liked, "like", nil, "make one list from all the nodes given by this flag (`id`)")
	f.set.StringArrayVar(&f.disliked, "unlike", nil, "with --like, steer away from this node (`id`); repeatable")
	f.set.StringVar(&f.combine, "combine", "mean", "with --like, score by the liked nodes' mean or by the nearest")
	f.set.StringArrayVar(&f.where, "where", nil, "a Cypher `condition` on the candidate n")
	f.set.StringArrayVar(&f.params, "param", nil, "`NAME=VALUE` for $NAME in --where; the value is JSON, or else text")
	f.set.StringArrayVar(&f.labels, "label", nil, "list only nodes with this `label`; repeatable")
	f.set.BoolVar(&f.anyLabel, "any-label", false, "list nodes of any label")
	f.set.IntVar(&f.within, "within", 0, "list only nodes at most this many `hops` away")
	f.set.BoolVar(&f.unlinked, "unlinked", false, "list only nodes that have no edge to the query")
	f.set.StringArrayVar(&f.types, "type", nil, "for --within, --unlinked and --recommend, count only edges of this `type`; repeatable")
	f.set.Float64Var(&f.threshold, "threshold", 0, "list only nodes with this `score` or a better one")
	f.set.BoolVar(&f.exact, "exact", false, "score every vector instead of using the index")
	f.set.Float64Var(&f.effort, "effort", 1, "above 1 for more recall, below for more speed")
	f.set.StringSliceVar(&f.show, "show", nil, "`properties` to print beside each node")
	f.set.BoolVar(&f.why, "why", false, "print shared neighbours and a short path")
	f.set.StringVar(&f.out, "out", "", "write to this `file`: .csv, .json or .txt, optionally .gz")
	cmd.MarkFlagsMutuallyExclusive("label", "any-label")
	cmd.MarkFlagsMutuallyExclusive("exact", "effort")
	cmd.MarkFlagsMutuallyExclusive("recommend", "complete")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.ids = args[1:]; f.complete && len(f.liked) == 0 {
			f.ids, f.liked = nil, f.ids
		}
		search, err := f.search()
		if err != nil {
			return err
		}
		return a.view(args[0], func(s *cairn.Snapshot) error { return a.similar(cmd.Context(), s, f, search) })
	}
	return cmd
}

func (f similarFlags) check() error {
	sources := slices.DeleteFunc([]bool{len(f.ids) > 0, f.queries != "", f.all, len(f.liked) > 0}, func(given bool) bool { return !given })
	switch {
	case f.complete && len(f.liked) == 0:
		return errors.New("--complete needs the ids of the hyperedge's other members")
	case len(sources) != 1:
		return errors.New("ask in one way: with ids, --queries, --all or --like")
	case len(f.liked) == 0 && (len(f.disliked) > 0 || f.set.Changed("combine")):
		return errors.New("--unlike and --combine go with --like")
	case f.combine != "mean" && f.combine != "nearest":
		return fmt.Errorf("--combine must be mean or nearest, not %q", f.combine)
	case len(f.types) > 0 && !f.unlinked && !f.recommend && !f.set.Changed("within"):
		return errors.New("--type goes with --within, --unlinked or --recommend; for likeness in one edge type, give --by-type")
	}
	return nil
}

func (f similarFlags) search() (query.Search, error) {
	params, err := parseParams(f.params)
	start := query.Like
	if f.recommend {
		start = query.For
	} else if f.complete {
		start = query.Completing
	}
	search := start(f.liked...).Unlike(f.disliked...).In(f.property).Top(f.k).Effort(f.effort).Show(f.show...)
	for _, condition := range f.where {
		search = search.Where(condition, params)
	}
	if f.combine == "nearest" {
		search = search.ByNearest()
	}
	if len(f.labels) > 0 || f.anyLabel {
		search = search.Labels(f.labels...)
	}
	if f.set.Changed("within") {
		search = search.Within(f.within, f.types...)
	}
	if f.unlinked || f.recommend {
		search = search.Unlinked(f.types...)
	}
	if f.set.Changed("by-type") {
		search = search.ByType(f.byType)
	}
	if f.set.Changed("threshold") {
		search = search.Threshold(f.threshold)
	}
	if f.exact {
		search = search.Exact()
	}
	return search, errors.Join(f.check(), err)
}

func parseParams(pairs []string) (query.Params, error) {
	params := query.Params{}
	for _, pair := range pairs {
		name, text, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("--param %s: write it as NAME=VALUE", pair)
		}
		var value any = text
		if json.Valid([]byte(text)) {
			decoder := json.NewDecoder(strings.NewReader(text))
			if decoder.UseNumber(); decoder.Decode(&value) == nil {
				value = withNumbers(value)
			}
		}
		params[name] = value
	}
	return params, nil
}

// withNumbers keeps whole numbers whole, which decoding them as floats would not.
func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		number, _ := value.Float64() // One that is too large is infinite, and refused as such.
		return number
	case []any:
		for i := range value {
			value[i] = withNumbers(value[i])
		}
	}
	return value
}

func (a *app) similar(ctx context.Context, s *cairn.Snapshot, f similarFlags, search query.Search) error {
	for _, doubt := range search.Doubts(s.Snapshot) {
		a.say("Note: %s", printable(doubt))
	}
	columns := []string{"query", "id", "score"}
	for _, key := range f.show {
		if slices.Contains(columns, key) || f.why && (key == "shared" || key == "path") {
			key = "n." + key
		}
		columns = append(columns, key)
	}
	if f.why {
		columns = append(columns, "shared", "path")
	}
	return a.printRows(f.out, columns, func(add addRow) error {
		row := make([]any, 0, len(columns))
		addHits := func(name string, from []string, hits []query.Hit) (err error) {
			row = append(row[:0], name)
			for _, hit := range hits {
				row = append(row[:1], hit.ID, hit.Score)
				for _, key := range f.show {
					row = append(row, hit.Props[key])
				}
				if f.why {
					if row, err = appendReason(ctx, row, s, from, hit.ID); err != nil {
						return err
					}
				}
				if err := add(row...); err != nil {
					return err
				}
			}
			return nil
		}
		if len(f.liked) > 0 {
			hits, err := s.Similar(ctx, search)
			return errors.Join(err, addHits(strings.Join(f.liked, " + "), f.liked, hits))
		}
		return s.SimilarEach(ctx, search, a.targets(ctx, s, f), func(target query.Target, hits []query.Hit) error {
			if target.Vector != nil {
				return addHits(target.ID, nil, hits)
			}
			return addHits(target.ID, []string{target.ID}, hits)
		})
	})
}

// appendReason adds what a hit has in common with the one of from that it shares most with.
func appendReason(ctx context.Context, row []any, s *cairn.Snapshot, from []string, id string) ([]any, error) {
	if len(from) == 0 {
		return nil, errors.New("--why needs queries that are nodes, not vectors")
	}
	var best query.Reason
	for _, liked := range from {
		reason, err := s.Why(ctx, liked, id)
		if err != nil {
			return nil, err
		}
		if len(reason.Shared) > len(best.Shared) || len(best.Path) == 0 {
			best = reason
		}
	}
	const shown = 3
	shared := strings.Join(best.Shared[:min(shown, len(best.Shared))], ", ")
	if len(best.Shared) > shown {
		shared += " and " + strconv.Itoa(len(best.Shared)-shown) + " more"
	}
	return append(row, shared, strings.Join(best.Path, " - ")), nil
}
