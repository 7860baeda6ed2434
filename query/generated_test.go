package query

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/internal/kuzu"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

func (f fixture) query(text string) (rows [][]any, _ error) {
	result, err := f.searcher.Query(f.Context(), f.db.View, text, nil)
	if err != nil {
		return nil, err
	}
	for row, err := range result.Rows() {
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// asLines writes rows as JSON, in which 1 and 1.0 are the same.
func asLines(rows [][]any, ordered bool) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		line, _ := json.Marshal(row)
		lines[i] = string(line)
	}
	if !ordered {
		slices.Sort(lines)
	}
	return strings.Join(lines, " ")
}

var forKuzu = regexp.MustCompile("«(.*?)»")

// agree compares generated queries with the rows that judge gives, and returns how many have rows.
func agree(r *rand.Rand, portable bool, queries int, judge func(text string) [][]any, fixtures ...fixture) (filled int) {
	for range queries {
		marked, ordered := (&generator{Rand: r, portable: portable}).query()
		text, want := forKuzu.ReplaceAllString(marked, ""), judge(marked)
		for _, f := range fixtures {
			if got, err := f.query(text); err != nil || asLines(got, ordered) != asLines(want, ordered) {
				f.Errorf("%s\n got %d rows (%v): %.300s\nwant %d rows: %.300s", text, len(got), err, asLines(got, ordered), len(want), asLines(want, ordered))
				break
			}
		}
		filled += min(1, len(want))
	}
	return filled
}

func (r *reference) answer(marked string) [][]any {
	q, err := cypher.Parse(forKuzu.ReplaceAllString(marked, ""), nil)
	if err != nil {
		r.Fatal(marked, err)
	}
	return r.run(q)
}

func TestQueriesMatchPlainEvaluation(t *testing.T) {
	const graphs, queries = 3, 600
	for seed := range uint64(graphs) {
		r := rand.New(rand.NewPCG(seed, 1))
		nodes, edges := smallGraph(r, false)
		plain, indexed := newFixture(t, nodes, edges), newFixture(t, nodes, edges)
		indexed.index("p", "q", "s", "v")
		filled := agree(r, false, queries, newReference(plain).answer, plain, indexed)
		if filled < queries/3 {
			t.Errorf("only %d of %d queries have rows, so they test little", filled, queries)
		}
	}
}

func TestCountsMatchRowByRowCounts(t *testing.T) {
	nodes, edges := smallGraph(rand.New(rand.NewPCG(1, 1)), false)
	for i := range nodes[2:] {
		nodes[i].Labels = append(nodes[i].Labels, "Most")
	}
	f := newFixture(t, nodes, edges)
	ask := func(text string) string {
		rows, err := f.query(text)
		testgraph.Must(t, err)
		return asLines(rows, true)
	}
	labels := []string{"", ":A", ":B", ":Most", ":A:Most", ":Absent"}
	for _, from := range labels {
		for _, to := range labels {
			for _, link := range []string{"-[e]->", "<-[e:T]-", "-[e:T|U|T]->", "-[e:Absent]->"} {
				match := "MATCH (a" + from + ")" + link + "(b" + to + ") "
				const counts = "RETURN count(*) + 1, count(e)"
				plan, got, want := ask("EXPLAIN "+match+counts), ask(match+counts), ask(match+"WITH e "+counts)
				if !strings.Contains(plan, "Count the edges") || got != want {
					t.Errorf("%s gives %s, not %s, by the plan %s", match, got, want, plan)
				}
			}
		}
	}
}

func TestScatteredReadsMatchSingleOnes(t *testing.T) {
	const count = 400
	values := []any{nil, int64(1), "text", []any{true}, 2.5}
	var nodes []kv.Node
	var edges []kv.Edge
	for i := range count {
		nodes = append(nodes, kv.Node{ID: strconv.Itoa(i), Props: kv.Props{"p": values[i%len(values)]}})
		edges = append(edges, kv.Edge{From: "hub", To: strconv.Itoa(i)}, kv.Edge{From: "hub", To: strconv.Itoa(i * 7 % count)})
	}
	rows, err := newFixture(t, nodes, edges).query("MATCH ({id: 'hub'})-->(n) RETURN toInteger(n.id), n.p")
	testgraph.Must(t, err)
	testgraph.Equal(t, "rows", len(rows), len(edges))
	for _, row := range rows {
		testgraph.Equal(t, "value", row[1], values[row[0].(int64)%int64(len(values))])
	}
}

// Kuzu 0.11.3 has faults of its own, which the generator avoids where they are common. About one query in 300 still
// meets one, so if the generator changes, work out who is right in each disagreement.
func TestQueriesMatchKuzu(t *testing.T) {
	if os.Getenv(kuzu.Variable) == "" {
		t.Skip(kuzu.Variable, " is not set")
	}
	const queries = 300
	r := rand.New(rand.NewPCG(1, 2))
	nodes, edges := smallGraph(r, true)
	peer, err := kuzu.Open(t.Context(), filepath.Join(t.TempDir(), "kuzu"))
	testgraph.Must(t, err)
	defer func() { testgraph.Must(t, peer.Close()) }()
	const columns, ends = "(id STRING PRIMARY KEY, p INT64, q INT64, s STRING)", "(FROM A TO A, FROM A TO B, FROM B TO A, FROM B TO B, w INT64)"
	statements := []string{"CALL threads = 1", "CREATE NODE TABLE A" + columns, "CREATE NODE TABLE B" + columns, "CREATE REL TABLE T" + ends, "CREATE REL TABLE U" + ends}
	literal := func(value any) string { return strings.Trim(asLines([][]any{{value}}, true), "[]") }
	patterns := map[string]string{}
	for _, n := range nodes {
		patterns[n.ID] = fmt.Sprintf("%s {id: %q", n.Labels[0], n.ID)
		statements = append(statements, fmt.Sprintf("CREATE (:%s, p: %s, q: %s, s: %s})", patterns[n.ID], literal(n.Props["p"]), literal(n.Props["q"]), literal(n.Props["s"])))
	}
	for _, e := range edges {
		statements = append(statements, fmt.Sprintf("MATCH (a:%s}), (b:%s}) CREATE (a)-[:%s {w: %s}]->(b)", patterns[e.From], patterns[e.To], e.Type, literal(e.Props["w"])))
	}
	testgraph.Must(t, peer.RunAll(append(statements, "CHECKPOINT")...))
	f := newFixture(t, nodes, edges)
	filled := agree(r, true, queries, func(marked string) [][]any {
		// Here Kuzu does not take NOT (false AND null) for true.
		if strings.Contains(marked, "NOT (NOT ((v3.q = v3.q) OR (v3.p = v1.p * 2)) AND") {
			return newReference(f).answer(marked)
		}
		rows, _, err := peer.Run(forKuzu.ReplaceAllString(marked, "$1"), nil)
		if err != nil {
			t.Errorf("%.600v", err)
		}
		return rows
	}, f)
	if filled < queries/3 {
		t.Errorf("only %d of %d queries have rows, so they test little", filled, queries)
	}
}
