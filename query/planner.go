package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/cypher"
	"github.com/cairn/cairn/kv"
)

// A planner orders the parts of a match, greedily: nodes that are named by id, then links from known nodes, and where
// there is none, the node that promises the fewest rows. A condition is tried as soon as its variables are known.
type planner struct {
	*reader
	match    *cypher.Match
	distinct bool // Repeated rows make no difference to what follows.

	known      cypher.Slots
	links      []cypher.Link
	conditions []pending
	used       *[]kv.EdgeID
	stats      *kv.Stats
	steps      []step
}

// A pending condition has no step yet.
type pending struct {
	cypher.Expr
	uses cypher.Slots
}

// planMatch returns the steps that find a match if the given variables are known. It leaves out the conditions that
// read what is neither given nor part of the pattern.
func planMatch(r *reader, m *cypher.Match, given cypher.Slots, distinct bool) []step {
	p := &planner{reader: r, match: m, distinct: distinct, known: given, links: slices.Clone(m.Links), used: new([]kv.EdgeID)}
	for _, condition := range m.Conditions {
		p.conditions = append(p.conditions, pending{condition, cypher.Uses(condition)})
	}
	slices.SortStableFunc(p.conditions, func(a, b pending) int { return cmp.Compare(expense(a.Expr), expense(b.Expr)) })
	for _, node := range m.Nodes {
		if given.Has(node) {
			p.steps = append(p.steps, givenStep{r, node})
		}
	}
	for p.settle(); r.ctx.Err() == nil && (p.seek(false) || p.follow() || p.start()); {
		p.settle()
	}
	if err := r.ctx.Err(); err != nil {
		return []step{failedStep{err}}
	}
	return p.steps
}

// failedStep stands for a plan that could not be finished.
type failedStep struct{ err error }

func (s failedStep) String() string    { return s.err.Error() }
func (s failedStep) run(proceed) error { return s.err }

// expense puts labels first and patterns last. The rest keep their order, so that one can guard the next.
func expense(condition cypher.Expr) int {
	if not, ok := condition.(cypher.Operation); ok && not.Op == cypher.Not {
		condition = not.Operands[0]
	}
	switch condition.(type) {
	case cypher.HasLabel:
		return 0
	case *cypher.Subquery:
		return 2
	}
	return 1
}

// take removes the pending conditions that fit, and returns them.
func (p *planner) take(fits func(pending) bool) (taken []cypher.Expr) {
	p.conditions = slices.DeleteFunc(p.conditions, func(c pending) bool {
		if !fits(c) {
			return false
		}
		taken = append(taken, c.Expr)
		return true
	})
	return taken
}

func (p *planner) takeWithin(known cypher.Slots) []cypher.Expr {
	return p.take(func(c pending) bool { return c.uses.Within(known) })
}

// settle adds the conditions and paths whose variables have become known.
func (p *planner) settle() {
	if conditions := p.takeWithin(p.known); len(conditions) > 0 {
		p.steps = append(p.steps, checkStep{p.reader, conditions})
	}
	for _, path := range p.match.Paths {
		if !p.known.Has(path.Variable) && cypher.Uses(path.Expr).Within(p.known) {
			p.steps, p.known = append(p.steps, computeStep{p.reader, []cypher.Item{path}}), p.known.With(path.Variable)
			p.settle()
		}
	}
}

// seek adds a step for a node that a condition names, alone or with many in a list.
func (p *planner) seek(many bool) bool {
	for i, c := range p.conditions {
		node, ok := p.lastUnknown(c)
		if !ok {
			continue
		}
		if s, ok := asSeek(c.Expr, node); ok && s.many == many && cypher.Uses(s.value).Within(p.known) {
			s.reader = p.reader
			p.steps, p.known, p.conditions = append(p.steps, s), p.known.With(node), slices.Delete(p.conditions, i, i+1)
			return true
		}
	}
	return false
}

// lastUnknown returns the node that is all that a condition waits for.
func (p *planner) lastUnknown(c pending) (cypher.Variable, bool) {
	if unknown := c.uses.Minus(p.known).Variables(); len(unknown) == 1 {
		if at := slices.IndexFunc(p.match.Nodes, func(node cypher.Variable) bool { return node.Slot == unknown[0].Slot }); at >= 0 {
			return p.match.Nodes[at], true
		}
	}
	return cypher.Variable{}, false
}

// start adds a step for a node that no link leads to yet.
func (p *planner) start() bool {
	if p.seek(true) {
		return true
	}
	best, fewest := cypher.Variable{}, math.Inf(1)
	for _, node := range p.match.Nodes {
		if !p.known.Has(node) {
			if _, rows := p.estimate(node); rows < fewest {
				best, fewest = node, rows
			}
		}
	}
	if !math.IsInf(fewest, 1) {
		p.scanFor(best)
	}
	return !math.IsInf(fewest, 1)
}

func (p *planner) scanFor(node cypher.Variable) {
	p.known = p.known.With(node)
	p.steps = append(p.steps, newScan(filter{p.reader, node}, p.takeWithin(p.known)))
}

// estimate guesses how many nodes a scan would read, and how many it would find.
func (p *planner) estimate(node cypher.Variable) (read, rows float64) {
	f, known := filter{p.reader, node}, p.known.With(node)
	nodes, cheapShare, share := float64(p.snapshot.CountNodes()), 1.0, 1.0
	for _, c := range p.conditions {
		if !c.uses.Within(known) {
			continue
		}
		passes := 0.5
		if label, ok := c.Expr.(cypher.HasLabel); ok {
			nodes, passes = min(nodes, float64(p.snapshot.CountLabel(label.Label))), 1
		} else if t, ok := asTest(c.Expr, node); ok && (t.op == cypher.Equal || t.op == cypher.In) && !t.negate {
			passes = 0.001
		}
		if share *= passes; f.cheap(c.Expr) {
			cheapShare *= passes / 2
			share /= 2
		}
	}
	return nodes * cheapShare, nodes * share
}

// follow adds a step for the link from a known node that promises the fewest rows.
func (p *planner) follow() bool {
	best := -1
	for i, link := range p.links {
		if (p.known.Has(link.Left) || p.known.Has(link.Right)) && (best < 0 || p.fanOut(link) < p.fanOut(p.links[best])) {
			best = i
		}
	}
	if best < 0 {
		return false
	}
	l := leg{reader: p.reader, Link: p.links[best]}
	if !p.known.Has(l.Left) {
		l = l.turned()
	}
	if l.closes = p.known.Has(l.Right); !l.closes && p.betterFromBothEnds(l.Link) {
		p.scanFor(l.Right)
		return true
	}
	p.links, p.known = slices.Delete(p.links, best, best+1), p.known.With(l.Right, l.Variable)
	along := p.stepsAlong(l.Link)
	if l.closes {
		p.steps = append(p.steps, &connectStep{leg: l, forth: along(l), back: along(l.turned())})
	} else {
		p.steps = append(p.steps, along(l))
	}
	return true
}

// betterFromBothEnds reports whether it pays to find the right end of a long path first, and to meet in the middle.
func (p *planner) betterFromBothEnds(link cypher.Link) bool {
	const skew = 10 // Paths run through hubs, so there are more than the mean degree suggests.
	if link.MaxHops < 3 || p.onlyEndsMatter(link) {
		return false
	}
	read, rows := p.estimate(link.Right)
	paths := skew * p.fanOut(link)
	return read+rows*math.Sqrt(paths) < paths
}

func (p *planner) fanOut(link cypher.Link) float64 {
	if p.known.Has(link.Left) && p.known.Has(link.Right) {
		return 0
	}
	if p.stats == nil {
		p.stats = new(p.snapshot.Stats())
	}
	edges := p.stats.Edges
	if len(link.Types) > 0 {
		edges = 0
	}
	for _, name := range link.Types {
		edges += p.stats.Types[name]
	}
	if link.Direction == kv.Both {
		edges *= 2
	}
	return math.Pow(1+float64(edges)/float64(1+p.stats.Nodes), float64(link.MaxHops))
}

// stepsAlong takes the conditions of the form all(e IN edges WHERE …), which can cut a path short.
func (p *planner) stepsAlong(link cypher.Link) func(leg) step {
	if p.onlyEndsMatter(link) {
		return func(l leg) step { return &reachStep{leg: l} }
	}
	var tests []*cypher.Loop
	p.take(func(c pending) bool {
		loop, ok := c.Expr.(*cypher.Loop)
		if ok = ok && loop.Op == cypher.All && link.IsList && isVariable(loop.List, link.Variable); ok {
			before := p.known.Minus(cypher.Uses(link.Variable, link.Right)).With(loop.Item)
			if ok = cypher.Uses(loop.Where).Within(before); ok {
				tests = append(tests, loop)
			}
		}
		return ok
	})
	return func(l leg) step {
		return &expandStep{leg: l, tests: tests, used: p.used, levels: make([]adjacency, l.MaxHops)}
	}
}

// onlyEndsMatter reports whether one path to each end will do. It must not compete with another link for an edge.
func (p *planner) onlyEndsMatter(link cypher.Link) bool {
	competes := func(other cypher.Link) bool {
		shares := slices.ContainsFunc(other.Types, func(name string) bool { return slices.Contains(link.Types, name) })
		return other.Variable != link.Variable && (shares || len(link.Types) == 0 || len(other.Types) == 0)
	}
	return p.distinct && link.IsList && !link.Read && link.MinHops <= 1 && !slices.ContainsFunc(p.match.Links, competes)
}
