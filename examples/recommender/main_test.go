package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
)

func TestTheShopRecommends(t *testing.T) {
	var out strings.Builder
	folder := t.TempDir()
	testgraph.Must(t, run(t.Context(), folder, &out))
	want := regexp.MustCompile(`^For customer 1, up to 20: \["Ubik"]\nFor new customer 11: \["Persuasion"]\nLike Dune: \[("(Solaris|Ubik|Hyperion)" ?){3}]\n$`)
	if !want.MatchString(out.String()) {
		t.Errorf("it printed:\n%s", &out)
	}

	db, err := cairn.Open(folder, nil)
	testgraph.Must(t, err)
	defer func() { testgraph.Must(t, db.Close()) }()
	testgraph.Fails(t, Shop{db}.Buy(t.Context(), "12", "no such book"), cairn.ErrNoNode)
	titles, err := Shop{db}.Recommend(t.Context(), "12", 20, 3)
	testgraph.Must(t, err)
	testgraph.Equal(t, "titles for a stranger", len(titles), 0)
}
