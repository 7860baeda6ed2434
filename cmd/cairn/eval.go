package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/embedder/eval"
	"github.com/cairn/cairn/embedder/plot"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/walkers"
)

type evalFlags struct {
	set *pflag.FlagSet

	properties, methods []string
	labels, types       []string
	target, metric      string
	split               eval.Split
	clusters, top       int
	sweep, chart, out   string
	options             eval.Options
}

func (a *app) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval DB classify|cluster|links|signs|hyperedges|recommend",
		Short: "Measure how good embeddings are, beside simple baselines",
		Long: `Measure how good embeddings are at a task, beside simple baselines. Nothing is stored.

  classify    predict a property of nodes: accuracy, or Micro-F1 if nodes have several classes
  cluster     group the nodes by k-means: NMI with the classes, and modularity
  links       tell held-out edges from pairs without an edge: AUC, also by type and for new pairs
  signs       tell held-out positive edges from negative ones: AUC
  hyperedges  tell held-out hyperedges from ones with a member swapped: AUC
  recommend   list targets for each source of edges: NDCG and recall of the held-out edges

The last four train every embedding afresh without what is held out, and use its method's own score.
All figures are percentages.`,
		Example: `  cairn eval cora.db classify --target class
  cairn eval cora.db links --property embedding --method node2vec:q=0.5,dim=64
  cairn eval cora.db classify --method deepwalk --sweep dim=16,32,64,128 --chart dim.svg
  cairn eval mail.db links --by-time --method temporal --method deepwalk
  cairn eval shop.db recommend --type BOUGHT -k 20`,
		Args: takesDatabase(1),
	}
	f := evalFlags{set: cmd.Flags()}
	f.set.SortFlags = false
	f.set.StringArrayVar(&f.properties, "property", nil, "a stored vector `property` to score; repeatable (default \"embedding\")")
	f.set.StringArrayVar(&f.methods, "method", nil, methodHelp+"; repeatable")
	f.set.StringVar(&f.target, "target", "", "the `property` that holds the classes, or \"label\" (default \"class\")")
	f.set.StringArrayVar(&f.labels, "label", nil, "classify or cluster only nodes with this `label`; repeatable")
	f.set.StringArrayVar(&f.types, "type", nil, "predict only edges or hyperedges of this `type`; repeatable")
	f.set.StringVar(&f.split.Property, "split", "", "the `property` that says train, val or test (default \"split\", if there is one)")
	f.set.Float64Var(&f.split.Train, "train", 0, "the `share` to train on, drawn at random unless --by-time is given")
	f.set.BoolVar(&f.split.ByTime, "by-time", false, "train on the earliest edges, and test on the rest; import --time gives edges their time")
	f.set.IntVar(&f.split.Repeats, "repeats", 0, "how many random splits or clusterings to average over")
	f.set.IntVar(&f.clusters, "clusters", 0, "how many clusters to make (default the number of classes)")
	f.set.IntVarP(&f.top, "top", "k", 0, "how many items to recommend (default 10)")
	f.set.StringVar(&f.metric, "metric", "", "score by `cosine|dot` instead of each method's own score")
	f.set.StringSliceVar(&f.options.Features, "features", nil, "`properties` for the feature baselines (default \"features\", if there is one)")
	f.set.BoolVar(&f.options.NoBaselines, "no-baselines", false, "score only the embeddings")
	f.set.BoolVar(&f.options.AllNodes, "all-nodes", false, "count a missing vector as zero, instead of leaving its node out")
	f.set.StringVar(&f.sweep, "sweep", "", "train once for each value of a setting: `SETTING=A,B,...`")
	f.set.StringVar(&f.chart, "chart", "", "draw the sweep in this `file`: .svg or .png")
	f.set.Uint64Var(&f.options.Seed, "seed", 0, "seed of the splits, the baselines and each --method")
	f.set.StringVar(&f.out, "out", "", "write the table to this `file`: .csv, .json or .txt")
	cmd.MarkFlagsMutuallyExclusive("features", "no-baselines")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := strings.Join(args[1:], "")
		task, err := f.task(name)
		if err != nil {
			return err
		}
		if err := f.completeOptions(a.resources()); err != nil {
			return err
		}
		return a.view(args[0], func(s *cairn.Snapshot) error {
			return a.report(name, f, func() (eval.Result, error) { return eval.Run(cmd.Context(), s.Snapshot, task, f.options) })
		})
	}
	return cmd
}

func (a *app) resources() walkers.Resources {
	return walkers.Resources{Threads: a.threads, MemoryBytes: int64(a.memory) / 2, Progress: a.progress()}
}

// task returns the task of the given name, and refuses the flags that only other tasks use.
func (f *evalFlags) task(name string) (eval.Task, error) {
	metric := kv.Metric(f.metric)
	tasks := map[string]struct {
		task  eval.Task
		flags string
	}{
		"classify":   {eval.Classify{Target: f.target, Labels: f.labels, Split: f.split}, "target label split train"},
		"cluster":    {eval.Cluster{Target: f.target, Labels: f.labels, Clusters: f.clusters, Repeats: f.split.Repeats}, "target label clusters"},
		"links":      {eval.Links{Types: f.types, Split: f.split, Metric: metric}, "type split train by-time metric"},
		"signs":      {eval.Signs{Types: f.types, Split: f.split, Metric: metric}, "type split train by-time metric"},
		"hyperedges": {eval.Hyperedges{Types: f.types, Split: f.split, Metric: metric}, "type split train by-time metric"},
		"recommend":  {eval.Recommend{Types: f.types, Split: f.split, Metric: metric, Top: f.top}, "type split train by-time metric top"},
	}
	names := slices.Sorted(maps.Keys(tasks))
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("name a task after the database: %s", strings.Join(names, ", "))
	}
	for _, other := range names {
		for flag := range strings.FieldsSeq(tasks[other].flags) {
			if f.set.Changed(flag) && !slices.Contains(strings.Fields(tasks[name].flags), flag) {
				return nil, fmt.Errorf("--%s goes with %s, not %s", flag, other, name)
			}
		}
	}
	return tasks[name].task, refuseZero(f.set, "train", "repeats", "clusters", "top")
}

// refuseZero keeps a zero that was typed from being taken for the default.
func refuseZero(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "0" {
			return fmt.Errorf("--%s must be above 0", name)
		}
	}
	return nil
}

func (f *evalFlags) completeOptions(resources walkers.Resources) (err error) {
	f.options.Resources = resources
	if len(f.properties)+len(f.methods) == 0 {
		f.properties = []string{query.DefaultProperty}
	}
	for _, property := range f.properties {
		f.options.Embeddings = append(f.options.Embeddings, eval.Embedding{Property: property})
	}
	for _, method := range f.methods {
		record, err := parseMethod(method, f.options.Seed)
		if err != nil {
			return err
		}
		f.options.Embeddings = append(f.options.Embeddings, eval.Embedding{Name: method, Record: record})
	}
	if f.options.Sweep, err = parseSweep(f.sweep); err != nil || f.chart == "" {
		return err
	}
	if f.sweep == "" {
		return errors.New("--chart goes with --sweep")
	}
	return plot.CheckName(f.chart)
}
