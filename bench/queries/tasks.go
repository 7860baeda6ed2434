package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cairn/cairn"
)

type task struct {
	name        string
	cairn       string
	kuzu        []way // The first is exact.
	params      func(*rand.Rand) map[string]any
	runs        int
	approximate bool
}

type way struct{ name, statement string }

// Kuzu's vector index takes a filter only as a named graph, which is set up beforehand and not timed.
var kuzuFilters = []string{
	"CALL PROJECT_GRAPH('price1', {'Item': 'n.price < 1'}, [])",
	"CALL PROJECT_GRAPH('price20', {'Item': 'n.price < 20'}, [])",
	"CALL PROJECT_GRAPH('cost1', {'Item': 'n.cost < 1'}, [])",
}

func tasks(g *graph) []task {
	hops := func(name, statement string) task {
		return task{name: name, cairn: statement, kuzu: []way{{"", statement}}, runs: *runs,
			params: func(r *rand.Rand) map[string]any { return map[string]any{"id": person(r.IntN(g.people))} }}
	}
	similar := func(name, property string, most int) task {
		condition := fmt.Sprintf("i.%s < %d", property, most)
		return task{
			name:  name,
			cairn: "MATCH (i:Item) SEARCH i IN (VECTOR INDEX embedding FOR $v WHERE " + condition + " LIMIT 10) RETURN i.id",
			kuzu: []way{
				{", Kuzu scans", fmt.Sprintf("MATCH (i:Item) WHERE %s RETURN i.id ORDER BY array_cosine_similarity(i.embedding, CAST($v AS FLOAT[%d])) DESC LIMIT 10", condition, dimensions)},
				{", Kuzu's index", fmt.Sprintf("CALL QUERY_VECTOR_INDEX('%s%d', 'nearest', $v, 10) RETURN node.id", property, most)},
			},
			params:      func(r *rand.Rand) map[string]any { return map[string]any{"v": g.vector(r)} },
			runs:        *runs,
			approximate: true,
		}
	}
	const everything = "MATCH (a:Person)-[:KNOWS]->(b:Person) RETURN count(*)"
	return []task{
		hops("one hop", "MATCH (a:Person {id: $id})-[:KNOWS]->(b:Person) RETURN b.id"),
		hops("two hops", "MATCH (a:Person {id: $id})-[:KNOWS]->(:Person)-[:KNOWS]->(c:Person) RETURN c.id"),
		similar("10 nearest of 1%", "price", 1),
		similar("10 nearest of 20%", "price", 20),
		similar("10 nearest of 1%, no property index", "cost", 1),
		{name: "count all edges", cairn: everything, kuzu: []way{{"", everything}}, runs: 1, params: func(*rand.Rand) map[string]any { return map[string]any{} }},
	}
}

// An engine runs a statement, reads all its rows, and says how long that took.
type engine func(statement string, params map[string]any) ([][]any, time.Duration, error)

// inCairn counts the parsing too.
func inCairn(ctx context.Context, db *cairn.DB) engine {
	return func(statement string, params map[string]any) (rows [][]any, _ time.Duration, _ error) {
		start := time.Now()
		result, err := db.Query(ctx, statement, params)
		if err != nil {
			return nil, 0, err
		}
		for row, err := range result.Rows() {
			if err != nil {
				return nil, 0, err
			}
			rows = append(rows, row)
		}
		return rows, time.Since(start), nil
	}
}

type measurement struct {
	milliseconds float64
	answers      []map[string]int // how often each value came
}

// measure first warms the engine's caches, by running the statement with other parameters for a while.
func (t task) measure(run engine, statement string) (m measurement, _ error) {
	for r, start := rand.New(rand.NewPCG(4, 0)), time.Now(); time.Since(start) < *warmUp; {
		if _, _, err := run(statement, t.params(r)); err != nil {
			return m, err
		}
	}
	r := rand.New(rand.NewPCG(5, uint64(len(t.name))))
	var times []time.Duration
	for range t.runs {
		rows, took, err := run(statement, t.params(r))
		if err != nil {
			return m, err
		}
		answer := map[string]int{}
		for _, row := range rows {
			if number, ok := row[0].(float64); ok { // JSON has no integers.
				row[0] = int64(number)
			}
			answer[fmt.Sprint(row[0])]++
		}
		times, m.answers = append(times, took), append(m.answers, answer)
	}
	slices.Sort(times)
	m.milliseconds = times[len(times)/2].Seconds() * 1000
	return m, nil
}

// shared counts the rows that both measurements have.
func (m measurement) shared(other measurement) (rows float64) {
	for i, answer := range m.answers {
		for value, count := range answer {
			rows += float64(min(count, other.answers[i][value]))
		}
	}
	return rows
}

func (m measurement) recall(truth measurement) float64 { return m.shared(truth) / truth.shared(truth) }
func (m measurement) meanRows() float64                { return m.shared(m) / float64(len(m.answers)) }
