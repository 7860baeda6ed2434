package server_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/query/server"
)

func TestSearchesAndScores(t *testing.T) {
	f := serve(t, server.Options{})
	for request, want := range map[string]string{
		`{"like": "dune"}`: `{"hits": [{"id": "solaris", "score": 0.8}, {"id": "emma", "score": 0}]}`,
		`{"like": ["dune"], "where": "n.price < $max", "params": {"max": 20}, "show": "price"}`: `{"hits": [{"id": "emma", "score": 0, "properties": {"price": 5}}]}`,
		`{"vector": [0, 2], "k": 1, "exact": true}`:                                             `{"hits": [{"id": "emma", "score": 1}]}`,
		`{"like": "ana", "recommend": true}`:                                                    `{"hits": [{"id": "emma", "score": 0.8}]}`,
		`{"like": "dune", "k": 1, "why": true}`:                                                 `{"hits": [{"id": "solaris", "score": 0.8, "why": {"shared": ["ana"], "shared_count": 1, "path": ["dune", "ana", "solaris"]}}]}`,
		`{"like": "dune", "labels": "Bok"}`:                                                     `{"hits": [], "notes": ["the database has no label \"Bok\""]}`,
	} {
		f.call("POST /v1/similar", request).is(want)
	}
	f.call("POST /v1/similar", `{"like": "dun"}`).fails(404, "no_node", `"dun"`)
	f.call("POST /v1/similar", `{"like": "dune", "property": "taste"}`).fails(404, "no_vector", `"taste"`)
	f.call("POST /v1/similar/batch", `{"queries": [{"id": "dune"}, {"id": "mine", "vector": [0, 1]}], "k": 1}`).
		is(`{"answers": [{"query": "dune", "hits": [{"id": "solaris", "score": 0.8}]}, {"query": "mine", "hits": [{"id": "emma", "score": 1}]}]}`)
	f.call("POST /v1/score", `{"links": [{"nodes": ["dune", "emma"]}, {"nodes": ["dune", "dun"]}]}`).has(`[{"score":0},{"missing":{`, `"no_node"`)
}

func TestQueries(t *testing.T) {
	f := serve(t, server.Options{})
	f.call("POST /v1/query", `{"query": "MATCH (b:Book) WHERE b.price > $least RETURN b.id AS id, b.price / 5.0 AS fifth ORDER BY id", "params": {"least": 5}}`).
		is(`{"columns": ["id", "fifth"], "rows": [["dune", 2.0], ["solaris", 6.0]]}`)
	f.call("POST /v1/query", `{"query": "MATCH (b:Bok) RETURN b"}`).is(`{"columns": ["b"], "rows": [], "notes": ["the database has no label \"Bok\""]}`)
	f.call("POST /v1/query", `{"query": "MATCH (b:Book) RETURN b", "limit": 1}`).
		is(`{"columns": ["b"], "rows": [[{"$node": {"id": "dune", "labels": ["Book"], "properties": {"price": 10}}}]]}`)
	f.call("POST /v1/query", `{"query": "MATCH p = ()-[e]->({id: 'dune'}) RETURN p, e"}`).has(`{"$path":{"nodes":[{"id":"ana"`, `{"$edge":{"id":`)
	const values = `[null, 9007199254740993, {"a": {"$vector": [1]}, "b": 1.0}, {"$map": {"$time": "never"}}]`
	f.call("POST /v1/query", `{"query": "RETURN $v AS v", "params": {"v": `+values+`}}`).is(`{"columns": ["v"], "rows": [[` + values + `]]}`)
	refused := f.call("POST /v1/query", `{"query": "MATCH (n)\n  DELETE n"}`)
	refused.fails(400, "invalid", "DELETE")
	testgraph.Equal(t, "has the place", strings.Contains(refused.body, `"line":2,"column":3`), true)
}

func TestBadRequestsAreNamed(t *testing.T) {
	f := serve(t, server.Options{})
	for request, words := range map[string]string{
		``:                                           "needs a node or a vector",
		`{"like": "dune", "wher": "false"}`:          `unknown field "wher"`,
		`{"like": 7}`:                                `"like" needs a string`,
		`{"like": "dune", "k": 1.5}`:                 `"k" needs a whole number`,
		`{"like": "dune", "k": 0}`:                   "k must be from 1",
		`{"like": "dune", "vector": [1, 0]}`:         "from a vector cannot have like",
		`{"vector": [1, 1e39]}`:                      "range of a float32",
		`{"like": "dune", "where": "n.a <"}`:         "column",
		`{"vector": [1, null]}`:                      "has a null",
		`{"params": {"v": {"$vector": [1, null]}}}`:  "entry 1 of the vector",
		`{"params": {"t": {"$time": "2024-02-29"}}}`: "in full",
		`{"like": "dune"} {}`:                        "text follows",
		`{"like": "dune"`:                            "ends too soon",
		`{like: "dune"}`:                             "not JSON: at byte 2",
		`[]`:                                         "needs an object",
		"{\"like\": \"\xff\"}":                       "not UTF-8",
		`{"like": "\ud83d"}`:                         "half a character",
		`{"like": "\ude00\ud83d"}`:                   "half a character",
		`{"params": {"a": 9223372036854775808}}`:     "does not fit in 64 bits",
	} {
		f.call("POST /v1/similar", request).fails(400, "invalid", words)
	}
	for target, words := range map[string]string{
		"POST /v1/similar?k=3":                "no query string",
		"GET /v1/nodes?lable=Book":            `no parameter "lable"`,
		"GET /v1/nodes?limit=many":            "needs a whole number",
		"GET /v1/node?id=a&id=b":              "given twice",
		"GET /v1/node":                        "needs the parameter id",
		"GET /v1/edges?node=ana&direction=up": "both, out or in",
		"GET /v1/edge?id=7":                   "not an edge id",
	} {
		f.call(target, "").fails(400, "invalid", words)
	}
	f.call("GET /v1/similar", "").fails(405, "wrong_method", "takes POST")
	f.call("GET /v2/stats", "").fails(404, "not_found", "openapi.json")
}

func TestIDsAndValuesSurviveJSON(t *testing.T) {
	f := serve(t, server.Options{})
	const props = `{"big": 9007199254740993, "least": -9223372036854775808, "list": [1, 1.0, "1", [true]],
		"sparse": {"$sparse": {"indexes": [3], "values": [0.1]}}, "vector": {"$vector": [0.1, 2]},
		"when": {"$time": "2024-02-29T12:00:00.000000001Z"}, "whole": 2.0}`
	want := cairn.Props{"big": int64(1<<53 + 1), "least": int64(math.MinInt64), "list": []any{int64(1), 1.0, "1", []any{true}},
		"sparse": kv.Sparse{Indexes: []uint32{3}, Values: []float32{0.1}}, "vector": []float32{0.1, 2},
		"when": time.Date(2024, 2, 29, 12, 0, 0, 1, time.UTC), "whole": 2.0}
	for _, id := range []string{"007", "7", "9007199254740993", "a b+c", "../a/b", "Zoë 😀", `\ud83d"[`} {
		quoted, _ := json.Marshal(id)
		node := fmt.Sprintf(`{"id": %s, "labels": ["Odd"], "properties": %s}`, quoted, props)
		f.call("POST /v1/write", `{"operations": [{"add_node": `+node+`}]}`).has()
		f.call("GET /v1/node?vectors=true&id="+url.QueryEscape(id), "").is(node)
		stored, err := service.View(f.db, func(s *cairn.Snapshot) (cairn.Node, error) { return s.Node(id) })
		testgraph.Must(t, err)
		testgraph.Equal(t, "stored values", stored.Props, want)
	}
	f.call("POST /v1/similar", `{"like": "Zo\u00eb \ud83d\ude00", "property": "vector", "k": 1, "where": "n.big = $n", "params": {"n": 9007199254740993}}`).has(`"007"`)
	f.call("POST /v1/similar", `{"like": "7", "property": "vector", "where": "n.big = $n", "params": {"n": 9007199254740992}}`).is(`{"hits": []}`)
}

func TestWritesAreAllOrNothing(t *testing.T) {
	f := serve(t, server.Options{})
	write := func(operations string) reply { return f.call("POST /v1/write", `{"operations": [`+operations+`]}`) }
	before := f.call("GET /v1/stats", "").body
	write(`{"delete_node": {"id": "emma"}}, {"add_node": {"id": "dune"}}`).fails(409, "exists", "operations[1]")
	write(`{"delete_node": {"id": "emma"}}, {"put_node": {"id": "x", "properties": {"a": {"b": 1}}}}`).fails(400, "invalid", "cannot be stored")
	write(`{"delete_node": {"id": "emma"}, "put_node": {"id": "x"}}`).fails(400, "invalid", "one field")
	write(`{"set_properties": {"id": "x", "properties": {}}}`).fails(404, "no_node", `"x"`)
	write(`{"delete_edge": {}}`).fails(400, "invalid", "id")
	write(``).fails(400, "invalid", "operations")
	f.call("GET /v1/stats", "").is(before)

	write(`{"set_properties": {"id": "emma", "properties": {"embedding": [1, "2"]}}}`).fails(400, "invalid", "entry 1")
	write(`{"set_properties": {"id": "emma", "properties": {"embedding": [1, 0.5]}}}`).has()
	f.call("GET /v1/node?vectors=true&id=emma", "").has(`{"$vector":[1,0.5]}`)

	var done struct{ IDs []string }
	write(`{"add_edge": {"from": "bo", "to": "emma", "type": "RATED", "weight": 4, "time": "2024-01-02T00:00:00Z", "properties": {"note": "ok"}}},
		{"add_hyperedge": {"members": ["ana", "dune"], "type": "CLUB"}},
		{"put_node": {"id": "dune", "labels": ["Classic"], "properties": {"price": null}}}, {"remove_labels": {"id": "dune", "labels": ["Book"]}},
		{"set_properties": {"id": "bo", "properties": {"age": 7}}}, {"delete_node": {"id": "solaris"}},
		{"define_vectors": {"property": "taste", "dim": 3, "metric": "dot"}}, {"drop_vectors": {"property": "embedding"}}`).into(&done)
	edge := done.IDs[0]
	f.call("GET /v1/edge?id="+edge, "").is(`{"id": "` + edge + `", "from": "bo", "to": "emma", "type": "RATED", "weight": 4, "time": "2024-01-02T00:00:00Z", "properties": {"note": "ok"}}`)
	f.call("GET /v1/hyperedge?id="+url.QueryEscape(done.IDs[1]), "").has(`"members":["dune","ana"],"type":"CLUB"`)
	f.call("GET /v1/node?vectors=true&id=dune", "").is(`{"id": "dune", "labels": ["Classic"], "properties": {}}`)
	f.call("GET /v1/node?id=bo", "").has(`{"age":7}`)
	f.call("GET /v1/node?id=solaris", "").fails(404, "no_node", "solaris")
	f.call("GET /v1/stats", "").has(`"vectors":{"taste":{"dim":3,"metric":"dot"`)
	write(`{"update_edge": {"id": "` + edge + `", "weight": 5}}`).has()
	f.call("GET /v1/edge?id="+edge, "").has(`"weight":5,"properties":{}`)
	write(`{"delete_edge": {"id": "` + edge + `"}}`).has()
	f.call("GET /v1/edge?id="+edge, "").fails(404, "no_edge", edge)
}

func TestPagesListEverythingOnce(t *testing.T) {
	f := serve(t, server.Options{Limits: server.Limits{Rows: 3}})
	f.call("POST /v1/write", `{"operations": [{"add_edge": {"from": "ana", "to": "ana"}}, {"add_edge": {"from": "bo", "to": "ana", "type": "KNOWS"}}]}`).has()
	for path, want := range map[string]string{
		"nodes?limit=2":                      "dune solaris | emma ana | bo |",
		"nodes?limit=9":                      "dune solaris emma | ana bo |",
		"nodes?label=Book":                   "dune solaris emma |",
		"nodes?embedded=embedding&bare=true": "dune solaris emma | ana |",
		"edges?node=ana&limit=2":             "ana>dune ana>solaris | ana>ana bo>ana |",
		"edges?node=ana&direction=in":        "ana>ana bo>ana |",
		"edges?node=ana&type=KNOWS":          "bo>ana |",
		"edges?node=emma":                    "|",
	} {
		var got []string
		for after, more := 0, true; more; more = after > 0 {
			var page struct {
				Nodes       []service.Node
				Edges       []service.Edge
				Total, Next int
			}
			f.call(fmt.Sprintf("GET /v1/%s&after=%d", path, after), "").into(&page)
			for _, node := range page.Nodes {
				got = append(got, node.ID)
			}
			for _, edge := range page.Edges {
				got = append(got, edge.From+">"+edge.To)
			}
			got, after = append(got, "|"), page.Next
			testgraph.Equal(t, "total of "+path, page.Total, len(strings.Fields(want))-strings.Count(want, "|"))
		}
		testgraph.Equal(t, path, strings.Join(got, " "), want)
	}
}

func TestHealthAndMetrics(t *testing.T) {
	f := serve(t, server.Options{})
	f.call("POST /v1/similar", `{"like": "dune"}`)
	f.call("POST /v1/similar", `{"like": "dun"}`)
	f.call("GET /v1/stats", "", "Origin", "null")
	f.call("POST /v1/check?wait=true", "").has(`"nodes":4`)
	f.call("GET /metrics", "").has("cairn_nodes 4\n", "cairn_edges 2\n", "cairn_requests_refused_total 1\n", "cairn_jobs_active 0\n",
		`cairn_jobs_total{kind="check",state="done"} 1`, `cairn_request_failures_total{code="no_node",endpoint="POST /v1/similar"} 1`)
	f.call("GET /health", "").is(`{"status": "ok"}`)
	testgraph.Must(t, f.db.Close())
	f.call("GET /health", "").fails(503, "closed", "")
	f.call("GET /v1/stats", "").fails(503, "closed", "")
}
