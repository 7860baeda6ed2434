package query

import (
	"math"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/kv"
)

// shop has books and readers whose vectors are angles, in degrees.
func shop(t *testing.T) fixture {
	t.Helper()
	at := func(id, label string, degrees, price float64) kv.Node {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		return kv.Node{ID: id, Labels: []string{label}, Props: kv.Props{"embedding": []float32{float32(cos), float32(sin)}, "price": price}}
	}
	return newFixture(t, []kv.Node{
		at("a", "Book", 0, 5), at("b", "Book", 10, 25), at("c", "Book", 30, 15), at("d", "Book", 62, 5), at("e", "Book", 100, 30),
		at("ana", "Reader", 4, 0), at("bo", "Reader", 80, 0), {ID: "new", Labels: []string{"Book"}},
	}, []kv.Edge{
		{From: "ana", To: "a", Type: "BOUGHT"}, {From: "ana", To: "b", Type: "VIEWED"},
		{From: "bo", To: "a", Type: "BOUGHT"}, {From: "bo", To: "d", Type: "BOUGHT"},
	})
}

func TestSearches(t *testing.T) {
	f := shop(t)
	for _, test := range []struct {
		want   string
		search Search
	}{
		{"b c d e", Like("a")},
		{"ana b", Like("a").Labels().Top(2)},
		{"ana bo", Like("a").Where("n:Reader", nil)},
		{"b c d e", Like("a").Where("NOT n:Old", nil)},
		{"a ana b", Near([]float32{2, 0}).Top(3)},
		{"c d", Like("a").Where("n.price < $max", Params{"max": 20})},
		{"d", Like("a").Where("n.price < 20", nil).Where("n.id IN $ids", Params{"ids": []string{"d", "e", "x"}})},
		{"b c", Like("a").Threshold(0.8)},
		{"c d e", Like("ana").Labels("Book").Unlinked()},
		{"b c d e", Like("ana").Labels("Book").Unlinked("BOUGHT")},
		{"b c d e", Like("ana").Where("n:Book AND NOT (n)<-[:BOUGHT]-({id: $me})", Params{"me": "ana"})},
		{"d", Like("a").Where("(n)<-[:BOUGHT]-(:Reader)", nil)},
		{"b d", Like("a").Within(2)},
		{"d", Like("a").Within(2, "BOUGHT")},
		{"d c b", Like("a", "e")},
		{"b c d", Like("a", "e").ByNearest()},
		{"b", Like("a", "e").Unlike("c").ByNearest()},
		{"d a e", Like("c").Unlike("b")},
	} {
		testgraph.Equal(t, "hits", f.find(test.search), test.want)
		testgraph.Equal(t, "exact hits", f.find(test.search.Exact()), test.want)
	}
	hits, err := f.try(Like("a").Top(1).Show("price", "missing"))
	testgraph.Must(t, err)
	testgraph.Equal(t, "shown", hits[0].Props, kv.Props{"price": 25.0})
}

func TestErrorsAreToldApart(t *testing.T) {
	f := shop(t)
	for _, test := range []struct {
		kind   error
		words  string
		search Search
	}{
		{kv.ErrNoNode, `"x"`, Like("x")},
		{kv.ErrNoNode, `"x"`, Like("a").Unlike("x")},
		{kv.ErrNoVector, `node "new" has no vector`, Like("new")},
		{kv.ErrNoVector, "the database has embedding", Like("a").In("typo")},
		{kv.ErrInvalid, "a node or a vector", Like()},
		{kv.ErrInvalid, "1 dimensions", Near([]float32{1})},
		{kv.ErrInvalid, "NaN", Near([]float32{1, float32(math.NaN())})},
		{kv.ErrInvalid, "has no node", Near([]float32{1, 0}).Unlinked()},
		{kv.ErrInvalid, "k must be", Like("a").Top(0)},
		{kv.ErrInvalid, "column 10", Like("a").Where("n.price <", nil)},
		{kv.ErrInvalid, "$p", Like("a").Where("$p", Params{"p": struct{}{}})},
		{kv.ErrInvalid, "without an upper bound", Like("a").Where("(n)-[*]-(:Reader)", nil)},
		{kv.ErrInvalid, "must be true or false, not the number 5", Like("a").Where("n.price", nil)},
	} {
		_, err := f.try(test.search)
		testgraph.Fails(t, err, test.kind, test.words)
	}
}

func TestBatchesMatchSingleSearches(t *testing.T) {
	f := shop(t)
	for _, search := range []Search{{}, Search{}.Exact().Top(2), Search{}.Labels().Unlinked().Where("n.price < 30", nil)} {
		var order []Hit
		testgraph.Must(t, f.db.View(func(s *kv.Snapshot) error {
			return f.searcher.SimilarEach(t.Context(), s, search, EveryNode(s, DefaultProperty), func(target Target, hits []Hit) error {
				single := search
				single.liked, order = []string{target.ID}, append(order, Hit{ID: target.ID})
				testgraph.Equal(t, "hits for "+target.ID, idsOf(hits), f.find(single))
				return nil
			})
		}))
		testgraph.Equal(t, "order", idsOf(order), "a b c d e ana bo")
	}
}

func TestNumbersStandForIDs(t *testing.T) {
	var nodes []kv.Node
	for i, id := range []string{"1", "2", "3", "03"} {
		nodes = append(nodes, kv.Node{ID: id, Props: kv.Props{"embedding": []float32{1, float32(i)}}})
	}
	f := newFixture(t, nodes, testgraph.Edges("1>2"))
	testgraph.Equal(t, "unlinked", f.find(Like("1").Where("NOT (n)--({id: $me})", Params{"me": 1})), "3 03")
	testgraph.Equal(t, "listed", f.find(Like("1").Where("n.id IN [2, 3] AND 2 <> n.id", nil)), "3")
	_, err := f.try(Like("1").Where("n.id = 3.0", nil))
	testgraph.Fails(t, err, kv.ErrInvalid, "put it in quotes")
}

func TestWhy(t *testing.T) {
	testgraph.Must(t, shop(t).db.View(func(s *kv.Snapshot) error {
		for pair, want := range map[[2]string]Reason{
			{"ana", "bo"}: {[]string{"a"}, []string{"ana", "a", "bo"}},
			{"a", "ana"}:  {[]string{}, []string{"a", "ana"}},
			{"b", "d"}:    {[]string{}, []string{"b", "ana", "a", "bo", "d"}},
			{"a", "e"}:    {[]string{}, []string{}},
		} {
			got, err := Why(t.Context(), s, pair[0], pair[1])
			testgraph.Must(t, err)
			testgraph.Equal(t, "reason", got, want)
		}
		return nil
	}))
}
