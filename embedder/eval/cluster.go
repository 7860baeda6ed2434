package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Cluster groups the nodes by k-means on their vectors, scaled to unit length. It reports the groups' normalised
// mutual information with the true classes, if there are any, and their modularity in the graph.
type Cluster struct {
	// Target is as in [Classify]. If it is empty and "class" will not do, only modularity is reported.
	Target string
	// Labels keeps the nodes that have any of these labels.
	Labels []string
	// Clusters defaults to the number of classes.
	Clusters int
	// Repeats is how many clusterings to average over. Zero means 20, or beyond 10,000 nodes 3.
	Repeats int
}

func (task Cluster) run(ctx context.Context, st *study) error {
	if _, err := (Split{Repeats: task.Repeats}).property(); err != nil {
		return err
	}
	classes, err := task.classes(ctx, st)
	if err != nil {
		return err
	}
	k := cmp.Or(task.Clusters, classes.count)
	if k < 2 || k > maxClasses {
		return refusal.Errorf("the number of clusters must be from 2 to %d, not %d", maxClasses, k)
	}
	f, err := st.gather(ctx, st.snapshot, classes.nodes)
	if err != nil {
		return err
	}
	if k > len(f.nodes) {
		return refusal.Errorf("%d nodes are too few for %d clusters", len(f.nodes), k)
	}
	repeats := cmp.Or(task.Repeats, 20) // One clustering's NMI varies by a point or two.
	if len(f.nodes) > 10_000 {
		repeats = cmp.Or(task.Repeats, 3)
	}
	st.note("%d nodes in %d clusters. Repeats: %d.", len(f.nodes), k, repeats)
	st.metrics = []string{"modularity"}
	judge := func(row Row, clusters []int) { st.score(row, f.modularity(clusters)) }
	if classes.count > 0 {
		truth := slices.Concat(classes.at(f.nodes)...)
		st.metrics = []string{"nmi", "modularity"}
		judge = func(row Row, clusters []int) { st.score(row, nmi(truth, clusters), f.modularity(clusters)) }
	}
	meter := progress.Start(st.Resources.Progress, "clustering", len(f.entrants)*repeats)
	for _, e := range f.entrants {
		means := newKMeans(st.team, e.points.unit(), k)
		for repeat := range repeats {
			clusters, err := means.best(ctx, st.random(clusterStream, repeat))
			if err != nil {
				return err
			}
			judge(e.row, clusters)
			meter.Add(1)
		}
	}
	for repeat := 0; repeat < repeats && !st.NoBaselines; repeat++ {
		r := st.random(baselineStream, repeat)
		judge(baseline("label propagation"), f.communities(ctx, r))
		clusters := r.Perm(len(f.nodes))
		for place := range clusters {
			clusters[place] %= k
		}
		judge(baseline("random"), clusters)
	}
	return ctx.Err()
}

// classes returns the nodes to cluster, and their classes unless count is zero.
func (task Cluster) classes(ctx context.Context, st *study) (*classes, error) {
	c, err := st.readClasses(ctx, task.Target, task.Labels)
	if err == nil && c.several {
		err = refusal.Errorf("some nodes have several classes in %q", cmp.Or(task.Target, defaultTarget))
	}
	switch {
	case task.Target != "" || !errors.Is(err, kv.ErrInvalid):
		return c, err
	case task.Clusters == 0:
		return nil, fmt.Errorf("%w; name the property that holds the true classes, or give the number of clusters", err)
	}
	st.note("No NMI: %v.", err)
	nodes, err := nodesOf(st.snapshot, task.Labels)
	return &classes{nodes: nodes}, err
}

// communities has each vertex in turn join the group that most of its edges lead to (Raghavan et al. 2007), and
// returns the group at each place. The number of groups is the algorithm's own.
func (f *field) communities(ctx context.Context, r *rand.Rand) []int {
	const maxRounds = 30
	order, groups := r.Perm(f.adjacency.Rows()), r.Perm(f.adjacency.Rows())
	votes := make([]float32, len(groups))
	for round, changed := 0, true; changed && round < maxRounds && ctx.Err() == nil; round++ {
		changed = false
		for _, vertex := range order {
			neighbors, weights := f.adjacency.Row(vertex)
			for i, neighbor := range neighbors {
				votes[groups[neighbor]] += weights[i]
			}
			best, start := groups[vertex], r.IntN(max(len(neighbors), 1)) // The start breaks ties at random.
			for i := range neighbors {
				if group := groups[neighbors[(start+i)%len(neighbors)]]; votes[group] > votes[best] {
					best, changed = group, true
				}
			}
			for _, neighbor := range neighbors {
				votes[groups[neighbor]] = 0
			}
			groups[vertex] = best
		}
	}
	found := make([]int, len(f.nodes))
	for place, vertex := range f.vertices {
		found[place] = groups[vertex]
	}
	return found
}
