package eval

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/parallel"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// Recommend lists, for each user, the best items that the user has no training edge with, and reports the NDCG and
// the recall of the held-out edges. Users are the sources of edges and items their targets.
type Recommend struct {
	// Types are the edges to predict. Training sees the other types too.
	Types []string
	// Split defaults to one random split with 80% for training.
	Split Split
	// Metric is [kv.Dot] or [kv.Cosine]. By default each method gives its own score.
	Metric kv.Metric
	// Top is the length of a list. Zero means 10.
	Top int
}

const (
	maxTop = 1000
	// maxUsers keeps the cost linear, since every item is scored for each user.
	maxUsers = 10_000
	// A model that scores pairs one by one is asked about fewer users, if the items are many.
	maxModelScores, leastUsers = 20_000_000, 200
)

// A market is the users and items of a trial, as places in its field.
type market struct {
	trial
	top          int
	typ          string // of the edges, if they have only one
	users, items []int
	wanted       map[int][]int // the held-out items of each user
	popularity   []float32     // the number of training users, by place
}

func (task Recommend) run(ctx context.Context, st *study) error {
	top := cmp.Or(task.Top, 10)
	if top < 1 || top > maxTop {
		return refusal.Errorf("a list must have from 1 to %d items, not %d", maxTop, top)
	}
	if err := checkMetric(task.Metric); err != nil {
		return err
	}
	st.metrics = []string{"ndcg@" + strconv.Itoa(top), "recall@" + strconv.Itoa(top)}
	return st.eachTrial(ctx, task.Types, task.Split, 0.8, func(t trial) error {
		m := st.market(t, top, task.Metric)
		if len(m.users) == 0 {
			return errNothingToTest
		}
		for _, e := range t.entrants {
			if err := m.judge(ctx, st, e.row, m.rater(e, task.Metric)); err != nil {
				return err
			}
		}
		if st.NoBaselines {
			return nil
		}
		return m.judge(ctx, st, baseline("popularity"), func(scores linalg.Dense, users []int) error {
			for row, item := range m.items {
				for i := range users {
					scores.At(row)[i] = m.popularity[item]
				}
			}
			return nil
		})
	})
}

// A rater fills in a row for each item and a column for each of users.
type rater func(scores linalg.Dense, users []int) error

func (m *market) rater(e entrant, metric kv.Metric) rater {
	if metric = e.metric(metric); metric != "" {
		x := e.points.under(metric)
		items := x.pick(m.items)
		return func(scores linalg.Dense, users []int) error {
			items.mul(linalg.Team{Threads: 1}, scores, x.asColumns(users...))
			return nil
		}
	}
	return func(scores linalg.Dense, users []int) error {
		ends := make([]uint32, 2)
		for row, item := range m.items {
			for i, user := range users {
				ends[0], ends[1] = m.nodes[user], m.nodes[item]
				score, err := e.scorer.ScoreNodes(ends, m.typ)
				if errors.Is(err, kv.ErrNoVector) {
					score = -math.MaxFloat32
				} else if err != nil {
					return err
				}
				scores.At(row)[i] = score
			}
		}
		return nil
	}
}

func (st *study) market(t trial, top int, metric kv.Metric) *market {
	m := &market{trial: t, top: top, wanted: map[int][]int{}, popularity: make([]float32, len(t.nodes))}
	trained := pairsOf(t.train)
	for _, p := range trained {
		_, target := p.ends()
		if item, found := slices.BinarySearch(t.nodes, target); found {
			m.popularity[item]++
		}
	}
	for _, p := range pairsOf(slices.Values(t.test)) {
		if ends := t.places(p.ends()); trained.has(p) {
			st.note("Only items that are new to a user count.")
		} else if ends != nil {
			m.wanted[ends[0]] = append(m.wanted[ends[0]], ends[1])
		}
	}
	for place, node := range t.nodes {
		if t.edges.targets.Contains(node) {
			m.items = append(m.items, place)
		}
	}
	if first := st.snapshot.EdgeType(t.edges.list[0].Arc); !slices.ContainsFunc(t.edges.list, func(one edge) bool { return st.snapshot.EdgeType(one.Arc) != first }) {
		m.typ = first
	}
	most := maxUsers
	if slices.ContainsFunc(t.entrants, func(e entrant) bool { return e.metric(metric) == "" }) {
		most = min(most, max(leastUsers, maxModelScores/(len(m.items)+1)))
	}
	if m.users = slices.Sorted(maps.Keys(m.wanted)); len(m.users) > most {
		m.users = pick(m.users, st.random(userStream, t.repeat).Perm(len(m.users))[:most])
		st.note("The users are a random sample of those with a held-out edge.")
	}
	if t.repeat == 0 {
		st.note("Lists for %d users, from %d items.", len(m.users), len(m.items))
	}
	return m
}

// judge scores the lists that follow from rate.
func (m *market) judge(ctx context.Context, st *study, row Row, rate rater) error {
	const batch = 32
	qualities, buffers := make([][2]float64, len(m.users)), make([]linalg.Dense, st.team.Threads)
	meter := progress.Start(st.Resources.Progress, row.Name+": ranking", len(m.users))
	err := parallel.Ranges(ctx, st.team.Threads, len(m.users), batch, func(worker, from, to int) error {
		users := m.users[from:to]
		if buffers[worker].Cols != len(users) {
			buffers[worker] = linalg.NewDense(len(m.items), len(users))
		}
		if err := rate(buffers[worker], users); err != nil {
			return err
		}
		lists := slices.Repeat([]ranking{{size: m.top}}, len(users))
		for at, item := range m.items {
			for i, score := range buffers[worker].At(at) {
				if lists[i].wants(score) && !m.knows(users[i], item) {
					lists[i].offer(item, score)
				}
			}
		}
		for i, user := range users {
			qualities[from+i][0], qualities[from+i][1] = listQuality(lists[i].items, m.wanted[user], m.top)
		}
		meter.Add(len(users))
		return nil
	})
	var ndcg, recall float64
	for _, quality := range qualities {
		ndcg, recall = ndcg+quality[0], recall+quality[1]
	}
	st.score(row, ndcg/float64(len(m.users)), recall/float64(len(m.users)))
	return err
}

// knows reports whether an item is no news to a user: it is the user, or they have an edge that is not being tested.
func (m *market) knows(user, item int) bool {
	_, isWanted := slices.BinarySearch(m.wanted[user], item)
	return user == item || m.edges.directed.has(pairOf(m.nodes[user], m.nodes[item])) && !isWanted
}
