package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/kuzu"
)

const (
	edgesEach  = 10
	itemShare  = 10 // One node in so many is an item, since Kuzu takes long to index vectors.
	dimensions = 32
	clusters   = 200
)

// A graph has people, who know others at random, and items, which have a vector.
type graph struct {
	people, items int
	centers       [clusters][dimensions]float32
}

func newGraph(nodes int) *graph {
	g, r := &graph{people: nodes - nodes/itemShare, items: nodes / itemShare}, rand.New(rand.NewPCG(1, 0))
	for i := range g.centers {
		for k := range dimensions {
			g.centers[i][k] = float32(r.NormFloat64())
		}
	}
	return g
}

func person(number int) string { return "p" + strconv.Itoa(number) }

func (g *graph) vector(r *rand.Rand) []float32 {
	vector := g.centers[r.IntN(clusters)]
	for k := range vector {
		vector[k] += 0.5 * float32(r.NormFloat64())
	}
	return vector[:]
}

// allItems have a price and a cost, which are the same and even from 0 to 100. Cairn indexes only the price.
func (g *graph) allItems() iter.Seq2[string, cairn.Props] {
	return func(yield func(string, cairn.Props) bool) {
		r := rand.New(rand.NewPCG(2, 0))
		for i := range g.items {
			price := 100 * r.Float64()
			if !yield("i"+strconv.Itoa(i), cairn.Props{"price": price, "cost": price, "embedding": g.vector(r)}) {
				return
			}
		}
	}
}

func (g *graph) allEdges() iter.Seq2[string, string] {
	return func(yield func(from, to string) bool) {
		r := rand.New(rand.NewPCG(3, 0))
		for range edgesEach * (g.people + g.items) {
			from := r.IntN(g.people) // No self-loops: Kuzu would go round one twice in a path.
			if !yield(person(from), person((from+1+r.IntN(g.people-1))%g.people)) {
				return
			}
		}
	}
}

// prepare has fill make the folder at path, unless an earlier run has finished that.
func prepare(path string, fill func(folder string) error) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	log.Print("making ", path)
	partial := path + ".partial"
	if err := cmp.Or(os.RemoveAll(partial), os.MkdirAll(partial, 0o750)); err != nil {
		return err
	}
	if err := fill(partial); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

func (g *graph) fillCairn(ctx context.Context, folder string) error {
	db, err := cairn.Open(folder, &cairn.Options{Threads: runtime.GOMAXPROCS(0)})
	if err != nil {
		return err
	}
	_, err = db.Load(ctx, cairn.LoadOptions{}, func(l *cairn.Loader) (err error) {
		for i := range g.people {
			err = cmp.Or(err, l.AddNode(cairn.Node{ID: person(i), Labels: []string{"Person"}}))
		}
		for id, props := range g.allItems() {
			err = cmp.Or(err, l.AddNode(cairn.Node{ID: id, Labels: []string{"Item"}, Props: props}))
		}
		for from, to := range g.allEdges() {
			err = cmp.Or(err, l.AddEdge(cairn.Edge{From: from, To: to, Type: "KNOWS"}))
		}
		return err
	})
	if err == nil {
		err = db.Index(ctx, "price", nil)
	}
	return errors.Join(err, db.Close())
}

func (g *graph) fillKuzu(ctx context.Context, folder string) error {
	db, err := kuzu.Open(ctx, filepath.Join(folder, "db"))
	if err != nil {
		return err
	}
	table := func(kind, name, columns string, write func(*bufio.Writer)) error {
		file, err := os.Create(filepath.Join(folder, name+".csv"))
		if err != nil {
			return err
		}
		rows := bufio.NewWriter(file) // It keeps the first error for Flush.
		write(rows)
		return cmp.Or(rows.Flush(), file.Close(),
			db.RunAll(fmt.Sprintf("CREATE %s TABLE %s(%s)", kind, name, columns), fmt.Sprintf("COPY %s FROM %q (header=false)", name, file.Name())),
			os.Remove(file.Name()))
	}
	return cmp.Or(
		table("NODE", "Person", "id STRING PRIMARY KEY", func(w *bufio.Writer) {
			for i := range g.people {
				_, _ = fmt.Fprintln(w, person(i))
			}
		}),
		table("NODE", "Item", fmt.Sprintf("id STRING PRIMARY KEY, price DOUBLE, cost DOUBLE, embedding FLOAT[%d]", dimensions), func(w *bufio.Writer) {
			for id, props := range g.allItems() {
				vector, _ := json.Marshal(props["embedding"]) // It is finite.
				_, _ = fmt.Fprintf(w, "%s,%v,%v,%q\n", id, props["price"], props["cost"], vector)
			}
		}),
		table("REL", "KNOWS", "FROM Person TO Person", func(w *bufio.Writer) {
			for from, to := range g.allEdges() {
				_, _ = w.WriteString(from + "," + to + "\n")
			}
		}),
		db.RunAll("CALL CREATE_VECTOR_INDEX('Item', 'nearest', 'embedding', metric := 'cosine')", "CHECKPOINT"),
		db.Close(),
	)
}
