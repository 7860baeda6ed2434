package eval

import (
	"cmp"
	"context"
	"maps"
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
	// Metric is [kv.Dot], the default, or [kv.Cosine].
	Metric kv.Metric
	// Top is the length of a list. Zero means 10.
	Top int
}

const (
	maxTop = 1000
	// maxUsers keeps the cost linear, since every item is scored for each user.
	maxUsers = 10_000
)

// A market is the users and items of a trial, as places in its field.
type market struct {
	trial
	top          int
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
		m := st.market(t, top)
		if len(m.users) == 0 {
			return errNothingToTest
		}
		for _, e := range t.entrants {
			x := e.points.under(task.Metric)
			items := x.pick(m.items)
			err := m.judge(ctx, st, e.row, func(scores linalg.Dense, users []int) {
				items.mul(linalg.Team{Threads: 1}, scores, x.asColumns(users...))
			})
			if err != nil {
				return err
			}
		}
		if st.NoBaselines {
			return nil
		}
		return m.judge(ctx, st, baseline("popularity"), func(scores linalg.Dense, users []int) {
			for row, item := range m.items {
				for i := range users {
					scores.At(row)[i] = m.popularity[item]
				}
			}
		})
	})
}

func (st *study) market(t trial, top int) *market {
	m := &market{trial: t, top: top, wanted: map[int][]int{}, popularity: make([]float32, len(t.nodes))}
	offered := make([]bool, len(t.nodes))
	for _, p := range t.edges.directed {
		_, target := p.ends()
		item, found := slices.BinarySearch(t.nodes, target)
		if !found {
			continue
		}
		offered[item] = true
		if !t.hidden.has(p.undirected()) {
			m.popularity[item]++
		} else if ends, found := t.places(p); found && t.test.has(p.undirected()) {
			m.wanted[ends[0]] = append(m.wanted[ends[0]], item)
		}
	}
	for place, isItem := range offered {
		if isItem {
			m.items = append(m.items, place)
		}
	}
	m.users = slices.Sorted(maps.Keys(m.wanted))
	if len(m.users) > maxUsers {
		m.users = pick(m.users, st.random(userStream, t.repeat).Perm(len(m.users))[:maxUsers])
		st.note("The users are a random sample of those with a held-out edge.")
	}
	if t.repeat == 0 {
		st.note("Lists for %d users, from %d items.", len(m.users), len(m.items))
	}
	return m
}

// judge scores the lists that follow from rate, which fills in a row for each item and a column for each of users.
func (m *market) judge(ctx context.Context, st *study, row Row, rate func(scores linalg.Dense, users []int)) error {
	const batch = 32
	qualities, buffers := make([][2]float64, len(m.users)), make([]linalg.Dense, st.team.Threads)
	meter := progress.Start(st.Resources.Progress, row.Name+": ranking", len(m.users))
	err := parallel.Ranges(ctx, st.team.Threads, len(m.users), batch, func(worker, from, to int) error {
		users := m.users[from:to]
		if buffers[worker].Cols != len(users) {
			buffers[worker] = linalg.NewDense(len(m.items), len(users))
		}
		rate(buffers[worker], users)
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
	from, to := m.nodes[user], m.nodes[item]
	return user == item || m.edges.directed.has(pairOf(from, to)) && !m.test.joins(from, to)
}
