package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/bench/internal/rig"
	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv/graphio"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/walkers"
)

// batch is how many searches or pairs a batch has.
const batch = 10_000

// A feature is the same work as each interface asks for it. Those that an interface does not offer are nil.
// i numbers the calls of a quick feature. Paths are relative to the folder that holds the database.
type feature struct {
	name    string
	quick   bool // It is timed as the mean of several calls.
	opening bool // Opening the database counts.
	library func(ctx context.Context, db *cairn.DB, i int) error
	command func(i int) []string // without the database
	request func(i int) request
}

// someNode scatters the calls over the graph.
func someNode(graph rig.Graph, i int) string { return strconv.Itoa((i + 1) * 7919 % graph.Nodes()) }

// features are in an order in which each finds what it needs in the database.
func features(graph rig.Graph) []feature {
	node := func(i int) string { return someNode(graph, i) }
	return []feature{
		importing("Import nodes and edges", graphio.File{Kind: graphio.Nodes, Path: "../nodes.csv"}, graphio.File{Kind: graphio.Edges, Path: "../edges.csv"}),
		{
			name: "Open, and count", opening: true,
			library: viewing(func(_ context.Context, s *cairn.Snapshot, _ int) error { s.Stats(); return nil }),
			command: always([]string{"stats"}),
			request: always(request{path: "/v1/stats"}),
		},
		{
			name: "Walk",
			library: viewing(func(ctx context.Context, s *cairn.Snapshot, _ int) error {
				corpus, err := s.Corpus(ctx, walkers.Selection{}, walkers.Plan{Walks: *walks}, nil)
				if err != nil {
					return err
				}
				return cmp.Or(errorOf(corpus.Summarize(ctx)), corpus.Close())
			}),
			command: always([]string{"walk", "--summary", "--walks", strconv.Itoa(*walks)}),
		},
		{
			name: "Embed, store and index",
			library: func(ctx context.Context, db *cairn.DB, _ int) error {
				return errorOf(db.Embed(ctx, query.DefaultProperty, embedder.DeepWalk{Walks: *walks}))
			},
			command: always([]string{"embed", "--walks", strconv.Itoa(*walks)}),
			request: always(request{path: "/v1/embed?wait=true", body: object{"settings": object{"walks": *walks}}}),
		},
		indexing("Rebuild the vector index", query.DefaultProperty),
		indexing("Index a property", "class"),
		importing("Import and index vectors", graphio.File{Kind: graphio.Vectors, Path: "../vectors.emb", Property: "imported"}),
		searching("One search", node),
		searching("One filtered search", node, "n.class = 3"),
		searchingBatch(node),
		scoring(node),
		querying("One two-hop query", true, node, "MATCH ({id: $id})-->()-->(c) RETURN count(DISTINCT c)"),
		querying("A query over all edges", false, node, "MATCH ()-->(b) RETURN b.class, count(*)"),
		{
			name: "One read of a node", quick: true,
			library: viewing(func(_ context.Context, s *cairn.Snapshot, i int) error { return errorOf(s.Node(node(i))) }),
			command: func(i int) []string { return []string{"query", fmt.Sprintf("MATCH (n {id: %q}) RETURN n", node(i))} },
			request: func(i int) request { return request{path: "/v1/node?id=" + node(i)} },
		},
		adding("One commit of a new node and its edge", node, false),
		adding("The same, with its vector", node, true),
		exporting("Export vectors", "vectors.npy"),
		exporting("Export the graph", "graph.jsonl"),
		{
			name:    "Check",
			library: viewing(func(ctx context.Context, s *cairn.Snapshot, _ int) error { return s.Check(ctx, nil) }),
			command: always([]string{"check"}),
			request: always(request{path: "/v1/check?wait=true", body: object{}}),
		},
		{
			name:    "Back up as a stream",
			library: func(ctx context.Context, db *cairn.DB, _ int) error { return db.WriteBackup(ctx, io.Discard, nil) },
			command: always([]string{"backup", "copy.backup"}),
			request: always(request{path: "/v1/backup"}),
		},
		{
			name:    "Erase a node",
			library: func(ctx context.Context, db *cairn.DB, i int) error { return db.Erase(ctx, []string{node(i)}, nil) },
			command: always([]string{"erase", node(0)}),
			request: always(request{path: "/v1/erase?wait=true", body: object{"ids": []string{node(0)}}}),
		},
	}
}

func importing(name string, files ...graphio.File) feature {
	args := []string{"import"}
	for _, file := range files {
		if args = append(args, "--"+string(file.Kind), file.Path); file.Property != "" {
			args = append(args, "--property", file.Property)
		}
	}
	return feature{
		name: name,
		library: func(ctx context.Context, db *cairn.DB, _ int) error {
			return errorOf(db.Load(ctx, cairn.LoadOptions{}, func(loader *cairn.Loader) error {
				return errorOf(graphio.Import(ctx, loader, files, graphio.ImportOptions{}))
			}))
		},
		command: always(args),
		request: always(request{path: "/v1/import?wait=true", files: files}),
	}
}

func exporting(name, path string) feature {
	return feature{
		name: name,
		library: viewing(func(ctx context.Context, s *cairn.Snapshot, _ int) error {
			return errorOf(graphio.Export(ctx, s.Snapshot, path, graphio.ExportOptions{}))
		}),
		command: always([]string{"export", "--out", path}),
	}
}

func indexing(name, property string) feature {
	return feature{
		name:    name,
		library: func(ctx context.Context, db *cairn.DB, _ int) error { return db.Index(ctx, property, nil) },
		command: always([]string{"index", "--property", property}),
		request: always(request{path: "/v1/index?wait=true", body: object{"property": property}}),
	}
}

func searching(name string, node func(int) string, conditions ...string) feature {
	return feature{
		name: name, quick: true,
		library: func(ctx context.Context, db *cairn.DB, i int) error {
			search := query.Like(node(i))
			for _, condition := range conditions {
				search = search.Where(condition, nil)
			}
			return errorOf(db.Similar(ctx, search))
		},
		command: func(i int) []string {
			args := []string{"similar", node(i)}
			for _, condition := range conditions {
				args = append(args, "--where", condition)
			}
			return args
		},
		request: func(i int) request {
			return request{path: "/v1/similar", body: service.Search{Like: []string{node(i)}, Criteria: service.Criteria{Where: conditions}}}
		},
	}
}

func searchingBatch(node func(int) string) feature {
	return feature{
		name: fmt.Sprintf("%d searches in a batch", batch),
		library: viewing(func(ctx context.Context, s *cairn.Snapshot, _ int) error {
			targets := func(yield func(query.Target, error) bool) {
				for i := range batch {
					if !yield(query.Target{ID: node(i)}, nil) {
						return
					}
				}
			}
			return s.SimilarEach(ctx, query.Search{}, targets, func(query.Target, []query.Hit) error { return nil })
		}),
		command: always([]string{"similar", "--queries", "../ids.txt", "--out", "hits.csv"}),
		request: func(int) request {
			return request{path: "/v1/similar/batch", body: object{"queries": batchOf(func(i int) service.Target { return service.Target{ID: node(i)} })}}
		},
	}
}

func scoring(node func(int) string) feature {
	pair := func(i int) cairn.Link { return cairn.Pair(node(i), node(i+1)) }
	return feature{
		name: fmt.Sprintf("Score %d pairs", batch),
		library: func(ctx context.Context, db *cairn.DB, _ int) error {
			return errorOf(db.Score(ctx, query.DefaultProperty, batchOf(pair)...))
		},
		command: always([]string{"score", "--pairs", "../pairs.csv", "--out", "scores.csv"}),
		request: func(int) request { return request{path: "/v1/score", body: object{"links": batchOf(pair)}} },
	}
}

// querying gives the text a node's id as $id.
func querying(name string, quick bool, node func(int) string, text string) feature {
	return feature{
		name: name, quick: quick,
		library: func(ctx context.Context, db *cairn.DB, i int) error {
			result, err := db.Query(ctx, text, query.Params{"id": node(i)})
			if err != nil {
				return err
			}
			for _, rowErr := range result.Rows() {
				err = cmp.Or(err, rowErr)
			}
			return err
		},
		command: func(i int) []string { return []string{"query", text, "--param", "id=" + strconv.Quote(node(i))} },
		request: func(i int) request {
			return request{path: "/v1/query", body: object{"query": text, "params": object{"id": node(i)}}}
		},
	}
}

func adding(name string, node func(int) string, place bool) feature {
	newcomer := func(i int) string { return fmt.Sprintf("new-%t-%d", place, i) }
	return feature{
		name: name, quick: true,
		library: func(ctx context.Context, db *cairn.DB, i int) error {
			return db.Update(func(tx *cairn.Tx) error {
				if _, err := tx.AddEdge(cairn.Edge{From: newcomer(i), To: node(i)}); err != nil || !place {
					return err
				}
				return tx.Place(ctx, query.DefaultProperty, newcomer(i))
			})
		},
		request: func(i int) request {
			operations := []object{{"add_edge": object{"from": newcomer(i), "to": node(i)}}}
			if place {
				operations = append(operations, object{"place": object{"ids": []string{newcomer(i)}}})
			}
			return request{path: "/v1/write", body: object{"operations": operations}}
		},
	}
}

func viewing(read func(ctx context.Context, s *cairn.Snapshot, i int) error) func(context.Context, *cairn.DB, int) error {
	return func(ctx context.Context, db *cairn.DB, i int) error {
		return db.View(func(s *cairn.Snapshot) error { return read(ctx, s, i) })
	}
}

func always[T any](value T) func(int) T { return func(int) T { return value } }

func errorOf[T any](_ T, err error) error { return err }

func batchOf[T any](item func(i int) T) []T {
	items := make([]T, batch)
	for i := range items {
		items[i] = item(i)
	}
	return items
}
