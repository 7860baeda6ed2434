package query

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

var refused = map[string]string{
	"":                                     "line 1, column 1: expected MATCH, OPTIONAL MATCH, UNWIND, WITH or RETURN, but the text ends",
	"MATCH (n)":                            "column 10: expected MATCH",
	"CREATE (n)":                           "column 1: CREATE is not supported: queries only read",
	"MATCH (é)\n  detach delete é":         "line 2, column 3: DETACH is not supported",
	"RETURN 1 UNION RETURN 2":              "column 10: UNION is not supported",
	"RETURN 1; RETURN 2":                   "column 11: expected the end of the query",
	"CALL db.labels()":                     "CALL is not supported",
	"LOAD CSV FROM 'x' AS r RETURN r":      "LOAD is not supported",
	"MATCH p = shortestPath((a)--(b))":     "column 11: shortestPath is not supported",
	"MATCH (a)-[*]-(b) RETURN b":           "column 12: a path without an upper bound is not supported",
	"MATCH (a)-[*1..11]-(b) RETURN b":      "with N at most 10",
	"MATCH (a)-->{1,3}(b) RETURN b":        "a quantified relationship is not supported",
	"MATCH ((a)-->(b)){1,3} RETURN b":      "a quantified path pattern is not supported",
	"MATCH (a:!A) RETURN a":                "a label expression with ! is not supported",
	"MATCH (a) RETURN a {.p}":              "a map projection is not supported",
	"MATCH (a) RETURN [(a)-->(b) | b.p]":   "a pattern comprehension is not supported",
	"MATCH (a) RETURN size((a)--())":       "write COUNT { … }",
	"MATCH (a) WHERE exists(a.p) RETURN a": "IS NOT NULL",
	"RETURN apoc.text.join([], '')":        "there is no function apoc.text.join",
	"RETURN COUNT { (a) WITH a RETURN a }": "WITH in a subquery is not supported",
	"MATCH (a) WHERE RETURN a":             `expected a value, not "RETURN"`,
	"MATCH (a)--(b) WITH a RETURN b":       "column 30: b is not defined",
	"MATCH (a)-[r]-()-[r]-() RETURN a":     "r is already defined",
	"MATCH (a)-[a]-() RETURN a":            "a is already defined as something else",
	"MATCH (a) WITH a.p RETURN 1":          "name this with AS",
	"MATCH (a) RETURN a, a":                "two columns are named a",
	"MATCH (a) WHERE count(a) > 1":         "count cannot stand here",
	"MATCH (a) RETURN max(count(a))":       "count cannot stand here",
	"MATCH (a) RETURN a.p + count(*)":      "column 18: with DISTINCT or an aggregate",
	"MATCH (a) RETURN a ORDER BY count(*)": "column 29: count cannot stand here",
	"MATCH (a) WHERE a.id IN 'x' RETURN a": "column 22: IN needs a list",
	"RETURN 1 LIMIT -1":                    "LIMIT needs a whole number",
	"UNWIND [1] AS a MATCH (a) RETURN a":   "needs a to be a node, not the number 1",
	"UNWIND [0] AS a\nRETURN 1 / a":        "line 2, column 10: division by zero",
	"UNWIND ['a'] AS a RETURN sum(a)":      `column 26: sum cannot take the text "a"`,

	"MATCH (a) RETURN DISTINCT a.p ORDER BY a.q":                                        "column 40: with DISTINCT or an aggregate",
	"MATCH (a) SEARCH a IN (VECTOR INDEX v FOR a.v LIMIT 1) RETURN a":                   "can read only the other nodes",
	"MATCH (a) SEARCH a IN (VECTOR INDEX w FOR [1, 2] LIMIT 1) RETURN a":                `column 11: no vector property "w"`,
	"MATCH (a) SEARCH a IN (VECTOR INDEX v FOR [1] LIMIT 1) RETURN a":                   "column 11: the query has 1 dimensions",
	"MATCH (a) SEARCH a IN (VECTOR INDEX v FOR [1, 2] WHERE a.id * 2 LIMIT 1) RETURN a": `column 61: at node "0", * cannot take`,
	"MATCH ()" + strings.Repeat("--()", 300):                                            "more than 512 variables",
	"RETURN " + strings.Repeat("EXISTS { (a) WHERE ", 200):                              "nests more than 100 deep",
	"RETURN " + strings.Repeat("({a: ", 200) + strings.Repeat("})--()", 200):            "nests more than 100 deep",
}

func smallFixture(tb testing.TB) fixture {
	nodes, edges := smallGraph(rand.New(rand.NewPCG(1, 1)), false)
	return newFixture(tb, nodes, edges)
}

func TestFaultsOfAQueryAreNamed(t *testing.T) {
	f := smallFixture(t)
	for text, want := range refused {
		_, err := f.query(text)
		if fault, _ := errors.AsType[*Error](err); fault == nil || !errors.Is(err, kv.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gives %v, want %q", text, err, want)
		}
	}
}

func TestWhatGeneratedQueriesLeaveOut(t *testing.T) {
	edges := testgraph.Edges("a>b b>c c>c")
	edges[0].Weight, edges[0].Time = new(2.0), time.Unix(86400, 0)
	f := newFixture(t, nil, edges)
	for text, want := range map[string]string{
		"MATCH (x)-[r]->(y {id: 'b'}) WITH r MATCH (y)<-[r]-(x) RETURN x.id, y.id":             `["a","b"]`,
		"MATCH ({id: 'a'})-[r]->() WITH r MATCH (x)-[r]-() RETURN x.id ORDER BY x.id":          `["a"] ["b"]`,
		"MATCH ({id: 'a'})-[r]->() RETURN r.time.day, properties(r), type(r), endNode(r).id":   `[2,{"time":"1970-01-02T00:00:00Z","weight":2},"EDGE","b"]`,
		"MATCH (x)-[r]-(x) RETURN x.id, r.weight":                                              `["c",null]`,
		"MATCH p = ({id: 'c'}) RETURN p":                                                       `[{"kind":"path","nodes":[{"kind":"node","id":"c","labels":[],"props":{}}],"edges":[]}]`,
		"MATCH (x) WITH collect(x) AS xs UNWIND xs AS y MATCH (y)-->({id: 'b'}) RETURN y.id":   `["a"]`,
		"MATCH (x)--(y) RETURN x.id, x.id + count(*) ORDER BY count(*), x.id DESC":             `["a","a1"] ["c","c2"] ["b","b2"]`,
		"MATCH (x)-->(y) WITH x.id AS id ORDER BY y.id DESC, id WHERE x <> y RETURN *":         `["b"] ["a"]`,
		"UNWIND [null, 1.5, true, 'a', [2], 1, {k: 1}] AS x RETURN x ORDER BY x":               `[{"k":1}] [[2]] ["a"] [true] [1] [1.5] [null]`,
		"UNWIND [1, 1.0, null, null, [null], [null]] AS x RETURN DISTINCT x":                   `[1] [null] [[null]]`,
		"UNWIND [1, 2] AS x RETURN x, COUNT { ()-->() } SKIP 1":                                `[2,3]`,
		"UNWIND 'a' AS x MATCH (n) WHERE NOT n.id IN [] AND n.id <> x RETURN count(n)":         `[2]`,
		"UNWIND [true, 'x', null] AS x MATCH (n {id: x}) RETURN count(n)":                      `[0]`,
		"MATCH (n) RETURN n LIMIT 0":                                                           ``,
		"UNWIND [] AS x RETURN count(*), sum(x), avg(x), collect(x)":                           `[0,0,null,[]]`,
		"UNWIND range(1, 999) AS x RETURN x ORDER BY x % 7, x * 37 % 1000 DESC SKIP 1 LIMIT 2": `[378] [567]`,
	} {
		rows, err := f.query(text)
		if got := asLines(rows, true); got != want || err != nil {
			t.Errorf("%s gives %s (%v), want %s", text, got, err, want)
		}
	}
}

// endless has 10¹² rows.
const endless = "UNWIND range(1, 1000) AS a UNWIND range(1, 1000) AS b UNWIND range(1, 1000) AS c UNWIND range(1, 1000) AS d "

func TestRowsStream(t *testing.T) {
	f := smallFixture(t)
	result, err := f.searcher.Query(t.Context(), f.db.View, endless+"RETURN DISTINCT d AS last", nil)
	testgraph.Must(t, err)
	testgraph.Equal(t, "columns", result.Columns, []string{"last"})
	for row, err := range result.Rows() {
		if testgraph.Must(t, err); row[0] == int64(3) {
			break
		}
	}
	rows, err := f.query(endless + "WITH d LIMIT 5 RETURN sum(d)")
	testgraph.Must(t, err)
	testgraph.Equal(t, "rows", asLines(rows, true), "[15]")
}

var longText = sync.OnceValue(func() string { return strings.Repeat("a", 1<<23) })

func (f fixture) drain(ctx context.Context, text string, memoryBytes int64) error {
	result, err := f.searcher.Query(ctx, f.db.View, text, Params{"long": longText()})
	if err != nil {
		return err
	}
	result.MemoryBytes = memoryBytes
	result.Doubts()
	for _, err = range result.Rows() {
		continue
	}
	return err
}

func TestAContextStopsAQuery(t *testing.T) {
	f := newFixture(t, nil, testgraph.Communities(1, 50, 20, 0))
	for _, text := range []string{
		endless + "RETURN count(*)",
		"MATCH (a), (b), (c), (d), (e), (f), (g), (h) RETURN count(*)",
		"MATCH ()-[*10]-() RETURN count(*)",
		"MATCH (a) WHERE COUNT { (a)-[*10]-() } = 0 RETURN a",
		"WITH range(1, 9999) AS l RETURN all(a IN l WHERE all(b IN l WHERE all(c IN l WHERE true)))",
		"UNWIND [$long] AS text RETURN text =~ '(a?b?){999}(a*){999}b'",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		testgraph.Fails(t, f.drain(ctx, text, 0), context.DeadlineExceeded)
		cancel()
	}
}

func TestMemoryIsBounded(t *testing.T) {
	const limit = 1 << 20
	f := smallFixture(t)
	for _, text := range []string{
		endless + "RETURN a ORDER BY b",
		endless + "RETURN DISTINCT a, b, c, d",
		endless + "RETURN b, c, d, count(*)",
		endless + "RETURN collect(d)",
		endless + "RETURN count(DISTINCT [b, c, d])",
		endless + "RETURN percentileDisc(d, 0.5)",
		"WITH range(1, 9) AS l " + strings.Repeat("WITH [l, l] AS l ", 60) + "RETURN l",
		"MATCH (n) RETURN [i IN range(1, 9000) | n]",
	} {
		testgraph.Fails(t, f.drain(t.Context(), text, limit), kv.ErrInvalid, "more than its 1.0 MiB of memory")
	}
	// What a row needs is given back.
	testgraph.Must(t, f.drain(t.Context(), "UNWIND range(1, 300) AS a UNWIND range(1, 300) AS b RETURN toString(b) ORDER BY -a, [b] LIMIT 9", limit))
}

// Hubs, long scans and large values take paths that small graphs do not.
func TestQueriesOnALargerGraph(t *testing.T) {
	const size = 6000
	var nodes []kv.Node
	var edges []kv.Edge
	for i := range size {
		nodes = append(nodes, kv.Node{ID: fmt.Sprint(i), Props: kv.Props{"i": i, "text": strings.Repeat("a", i%1000), "v": []float32{1, float32(i) / size}}})
		edges = append(edges, kv.Edge{From: fmt.Sprint(i), To: fmt.Sprint((i + 1) % size)})
		for range 12 {
			edges = append(edges, kv.Edge{From: "100", To: fmt.Sprint(i), Type: "HUB"})
		}
	}
	f := newFixture(t, nodes, edges)
	for text, want := range map[string]any{
		"MATCH (a)--() RETURN count(*)":                                                                                        2*13*size - 12,
		"MATCH (a) RETURN sum(size(a.text))":                                                                                   6 * 999 * 500,
		"MATCH (a {id: 100})-[:EDGE*..3]-(b), (a)-[:HUB]->(b) RETURN count(*)":                                                 6 * 12,
		"MATCH (a {id: 100}), (b) WITH a, b MATCH (a)-[:HUB]->(b) RETURN count(*)":                                             12 * size,
		"MATCH (a), (b) WHERE b.i = a.i * 2 AND b.i % 3 = 0 RETURN count(*)":                                                   size / 6,
		"MATCH (a) WHERE a.i < 40 MATCH (b) SEARCH b IN (VECTOR INDEX v FOR a.v WHERE b.i % 1000 = 0 LIMIT 9) RETURN count(*)": 40 * 6,
	} {
		rows, err := f.query(text)
		testgraph.Must(t, err)
		testgraph.Equal(t, text, asLines(rows, true), fmt.Sprintf("[%d]", want))
	}
}

func TestPlans(t *testing.T) {
	f := smallFixture(t)
	f.index("p")
	for text, want := range map[string]string{
		"MATCH (a)-->(b {id: 1}) RETURN a":                                                 `Look up b.id = \"1\""] ["Expand (b)`,
		"UNWIND [1] AS x MATCH (a:A {p: x}) RETURN a":                                      "Scan a by bitmap: a:A AND a.p = x",
		"UNWIND [1] AS x MATCH (a {q: x}) RETURN a":                                        "Hash a on a.q",
		"MATCH (a {id: 1}), (b) WHERE NOT (a)--(b) RETURN b":                               "Scan b by bitmap: NOT EXISTS { (a)-[]-(b) }",
		"MATCH (a {id: 1})-[*..9]-(b) RETURN DISTINCT b":                                   "Reach (a)-[*1..9]-(b)",
		"MATCH (a {id: 1})-[*..9]-(b {q: 1}) RETURN count(*)":                              "Connect (a)-[*1..9]-(b)",
		"MATCH (a {id: 1})-[r*..2]-() WHERE all(e IN r WHERE e.w = 1) RETURN r":            "testing each edge: e.w = 1",
		"MATCH (a) SEARCH a IN (VECTOR INDEX v FOR [1, 2] WHERE a.p = 1 LIMIT 3) RETURN a": "nearest a to [1, 2] by bitmap: a.p = 1",
	} {
		rows, err := f.query("EXPLAIN " + text)
		if plan := asLines(rows, true); err != nil || !strings.Contains(plan, want) {
			t.Errorf("%s has the plan %s (%v), without %s", text, plan, err, want)
		}
	}
}

func TestDoubtsOfAQuery(t *testing.T) {
	f := smallFixture(t)
	result, err := f.searcher.Query(t.Context(), f.db.View, "MATCH (a:Bok {id: 'x'})-[r:T|V]-(b:A) WITH r, b AS c WHERE c.s = 1 RETURN r.w, c.p, c.z", nil)
	testgraph.Must(t, err)
	doubts := result.Doubts()
	testgraph.Equal(t, "doubts", doubts[1:], []string{
		`the database has no edge type "V"`, `the database has no label "Bok"`, `the database has no node "x"`, `the database has no property "z"`,
	})
	testgraph.Equal(t, doubts[0], strings.HasSuffix(doubts[0], "which never match the number 1"), true)
}

// FuzzQuery checks that any text is refused or runs, within its time and memory.
func FuzzQuery(f *testing.F) {
	for text := range refused {
		f.Add(text[:min(len(text), 200)])
	}
	for seed := range uint64(30) {
		text, _ := (&generator{Rand: rand.New(rand.NewPCG(seed, 3))}).query()
		f.Add(forKuzu.ReplaceAllString(text, ""))
	}
	small := smallFixture(f)
	small.index("p")
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		for _, text := range []string{"EXPLAIN " + text, text} {
			err := small.drain(ctx, text, 1<<20)
			if _, isFault := errors.AsType[*Error](err); err != nil && !isFault && ctx.Err() == nil {
				t.Errorf("%q gives the error %v", text, err)
			}
		}
	})
}
