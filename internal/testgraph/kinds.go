package testgraph

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/kv"
)

// Group returns the group of a generated node, whose id is a number after any letters.
func Group(id string, groups int) int {
	number, _ := strconv.Atoi(strings.TrimLeft(id, "abcdefghijklmnopqrstuvwxyz"))
	return number % groups
}

// Shop returns edges from users u0, u1, … to items i0, i1, …, of which there are a quarter as many. Nine in ten stay
// within a group, and in each group the items with lower numbers are the more popular.
func Shop(groups, usersEach, edgesEach int) (edges []kv.Edge) {
	r := rand.New(rand.NewPCG(uint64(groups), uint64(usersEach)))
	for user := range groups * usersEach {
		for range edgesEach {
			group, rank := user%groups, min(r.IntN(usersEach/4), r.IntN(usersEach/4))
			if r.IntN(10) == 0 {
				group = r.IntN(groups)
			}
			edges = append(edges, kv.Edge{From: fmt.Sprint("u", user), To: fmt.Sprint("i", group+groups*rank)})
		}
	}
	return edges
}

// Factions is [Communities] in which a quarter of the edges lead anywhere, and those between groups are negative.
func Factions(groups, size, edgesEach int) []kv.Edge {
	edges, against := Communities(groups, size, edgesEach, 0.25), -1.0
	for i, edge := range edges {
		if Group(edge.From, groups) != Group(edge.To, groups) {
			edges[i].Weight = &against
		}
	}
	return edges
}

// Teams returns hyperedges of two to the given number of members, each within one group of nodes 0, 1, ….
func Teams(groups, size, count, largest int) (teams []kv.Hyperedge) {
	r := rand.New(rand.NewPCG(uint64(groups), uint64(size)))
	for number := range count {
		var team kv.Hyperedge
		for _, rank := range r.Perm(size)[:2+r.IntN(largest-1)] {
			team.Members = append(team.Members, strconv.Itoa(number%groups+groups*rank))
		}
		teams = append(teams, team)
	}
	return teams
}

// AddHyperedges loads hyperedges into a database.
func AddHyperedges(tb testing.TB, db *kv.DB, hyperedges []kv.Hyperedge) {
	tb.Helper()
	_, err := db.Load(tb.Context(), kv.LoadOptions{Append: true}, func(l *kv.Loader) (err error) {
		for i := 0; i < len(hyperedges) && err == nil; i++ {
			err = l.AddHyperedge(hyperedges[i])
		}
		return err
	})
	Must(tb, err)
}
