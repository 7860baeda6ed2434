package query

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cairn/cairn/kv"
)

const smallNodes = 10

// smallGraph has parallel edges, short cycles and missing properties. A portable one has what Kuzu can hold and reads
// as Cypher does: one label a node, one type a property, and no self-loops, which it finds twice.
func smallGraph(r *rand.Rand, portable bool) (nodes []kv.Node, edges []kv.Edge) {
	for i := range smallNodes {
		node := kv.Node{ID: fmt.Sprint(i), Labels: []string{"AB"[i%2:][:1]}, Props: kv.Props{
			"p": pick[any](r, nil, 0, 1, 1, 2, 3), "q": pick[any](r, nil, 0, 1, 2), "s": pick[any](r, nil, "a", "ab", "b"),
		}}
		if !portable {
			node.Labels = pick(r, nil, node.Labels, node.Labels, []string{"A", "B"})
			node.Props["q"] = pick[any](r, nil, 0, 1.0, 1, "a", []int{1})
			node.Props["v"] = pick[any](r, []float32{r.Float32(), r.Float32() - 0.5}, []float32{r.Float32() - 0.5, r.Float32()})
			if i == 3 {
				delete(node.Props, "v")
			}
		}
		nodes = append(nodes, node)
	}
	for len(edges) < 2*smallNodes {
		from := r.IntN(smallNodes - 1) // The last node is alone.
		if to := (from + r.IntN(5) + smallNodes - 3) % (smallNodes - 1); to != from || !portable {
			edges = append(edges, kv.Edge{From: fmt.Sprint(from), To: fmt.Sprint(to), Type: pick(r, "T", "U"), Props: kv.Props{"w": pick[any](r, nil, 0, 1, 2)}})
		}
	}
	return nodes, edges
}

// A generator writes a query whose rows are fully determined, as a list if it is ordered and otherwise as a bag. What
// it puts «between these» is for Kuzu alone, which otherwise lets a path repeat an edge.
type generator struct {
	*rand.Rand
	portable              bool
	nodes, edges, numbers []string
	others                []string // expressions for columns
	names, matched        int
}

func (g *generator) pick(choices ...string) string { return pick(g.Rand, choices...) }
func (g *generator) chance(percent int) bool       { return g.IntN(100) < percent }
func (g *generator) id() string                    { return fmt.Sprintf("'%d'", g.IntN(smallNodes+1)) }

func (g *generator) name(list *[]string) string {
	g.names++
	*list = append(*list, fmt.Sprint("v", g.names))
	return (*list)[len(*list)-1]
}

func (g *generator) query() (text string, ordered bool) {
	text = g.match("")
	for range g.IntN(3) {
		switch choice := g.IntN(5); {
		case choice == 0:
			text += " UNWIND " + g.pick("[1, 2, 2]", "range(0, 1)", "[0, null]") + " AS " + g.name(&g.numbers)
		case g.portable && strings.Contains(text, " AS v") && (choice < 3 || g.matched > 4): // Kuzu cannot group twice by a node.
		case choice < 3 || g.matched > 4: // That keeps the rows few.
			text += g.with()
		case g.portable && strings.Contains(text, "OPTIONAL"): // Kuzu lets a null node match.
		default:
			text += " " + g.match(g.pick("", "OPTIONAL "))
		}
	}
	var columns, names []string
	for range 1 + g.IntN(3) {
		column := g.pick(g.number(), g.pick(g.nodes...)+g.pick(".id", ".id", ".s"), g.pick(append(g.others, g.number())...))
		if g.chance(15) {
			column = g.condition(0)
		} else if g.chance(25) && (!g.portable || !strings.Contains(strings.Join(columns, ""), "DISTINCT")) { // Kuzu loses those after a DISTINCT one.
			column = g.aggregate()
		}
		if !slices.ContainsFunc(columns, func(c string) bool { return strings.HasPrefix(c, column+" AS") }) { // Kuzu merges equal ones.
			columns = append(columns, column+" AS "+g.name(&names))
		}
	}
	list := strings.Join(columns, ", ")
	if g.chance(33) && (!g.portable || !strings.Contains(list, "DISTINCT")) {
		list = "DISTINCT " + list
	}
	text += " RETURN " + list
	if ordered = g.chance(40); ordered {
		text += g.order(names) + g.pick("", " LIMIT 3", " SKIP 2 LIMIT 5")
	}
	return text, ordered
}

func (g *generator) order(keys []string) string {
	for i := range keys {
		keys[i] += g.pick("", " DESC")
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}

func (g *generator) with() string {
	node, number := g.pick(g.nodes...), g.pick(g.number(), g.aggregate())
	distinct := g.pick("", "DISTINCT ")
	if g.portable { // Kuzu forgets the columns of a DISTINCT that are not read later, and cannot nest these aggregates.
		distinct, number = "", g.pick(g.number(), "count(*)", "max("+g.number()+")")
	}
	g.nodes, g.edges, g.numbers, g.others, g.matched = []string{node}, nil, nil, nil, 1
	text := " WITH " + distinct + node + ", " + number + " AS " + g.name(&g.numbers)
	if g.chance(30) && !g.portable {
		text += g.order([]string{g.numbers[0], node + ".id"}) + g.pick(" LIMIT 4", " SKIP 1 LIMIT 70")
	}
	if g.chance(30) {
		text += " WHERE " + g.condition(1)
	}
	return text
}

func (g *generator) aggregate() string {
	node, number := g.pick(g.nodes...), g.number()
	if g.portable { // Kuzu cannot aggregate what was computed from an earlier aggregate.
		number = node + ".q * 2"
	}
	return g.pick("count(*)", "count(DISTINCT "+node+".id)", "count("+node+".p)", "min("+number+")", "max("+number+")",
		"coalesce(sum("+node+".p), 0)", "avg("+node+".p)", "coalesce(size(collect(DISTINCT "+node+".s)), 0)")
}

func (g *generator) number() string {
	choices := append([]string{g.pick(g.nodes...) + ".p", g.pick(g.nodes...) + ".p"}, g.numbers...)
	if len(g.edges) > 0 {
		choices = append(choices, g.pick(g.edges...)+".w")
	}
	return g.pick(choices...) + g.pick("", "", "", " + 1", " * 2")
}

func (g *generator) condition(depth int) string {
	if depth > 0 && g.chance(50) {
		return fmt.Sprintf("%s(%s %s %s)", g.pick("", "NOT "), g.condition(depth-1), g.pick("AND", "AND", "OR", "XOR"), g.condition(depth-1))
	}
	a, b, comparison := g.pick(g.nodes...), g.pick(g.nodes...), g.pick(" = ", " = ", " <> ", " < ", " >= ")
	choices := []string{
		g.number() + comparison + g.number(), a + g.pick(".p", ".q") + comparison + fmt.Sprint(g.IntN(3)), a + ".q = " + b + ".q",
		a + ".p IN [1, 2]", a + ".s STARTS WITH 'a'", a + g.pick(".p IS NULL", ".s IS NOT NULL"), a + ".id IN [" + g.id() + ", " + g.id() + ", '4']",
	}
	if depth > 0 || !g.portable {
		choices = append(choices,
			fmt.Sprintf("(%s)%s(%s)", a, g.arrow(g.pick(":T|:U", ":T")), g.pick("", ":A", "{id: "+g.id()+"}")),
			fmt.Sprintf("COUNT { MATCH (%s)%s(x) WHERE x.p > 0 } > 1", a, g.arrow("")))
	}
	if !g.portable {
		choices = append(choices, a+":A", a+" = "+b, a+" IN ["+b+", null]", a+".q IN ["+g.number()+", 'a']",
			fmt.Sprintf("(%s)%s(%s)", a, g.arrow(g.pick("", ":U")+g.pick("", g.hops())), b),
			fmt.Sprintf("EXISTS { (%s)%s(x)%s(%s) WHERE x.q <> 0 }", a, g.arrow(":T"+g.pick("", "*1..2")), g.arrow(g.pick("", ":U")), b))
	}
	return "(" + g.pick("", "", "NOT ") + g.pick(choices...) + ")"
}

func (g *generator) arrow(inside string) string {
	return strings.Replace(fmt.Sprintf(g.pick("-[%s]-", "-[%s]->", "<-[%s]-"), inside), "[]", "", 1)
}

func (g *generator) hops() string {
	if !g.portable && g.chance(20) { // Kuzu loses some paths of no edges.
		return "*0..2"
	}
	return "*«TRAIL »" + g.pick("1..2", "1..3", "2..3", "2..2", "1..4")
}

func (g *generator) node(reuse int) string {
	if len(g.nodes) > 0 && g.chance(reuse) {
		return "(" + g.pick(g.nodes...) + ")"
	}
	g.matched++
	props := g.pick("", "", "", "", " {id: "+g.id()+"}", " {p: 1}")
	if g.portable {
		return "(" + g.name(&g.nodes) + g.pick("", "", ":A", ":B") + props + ")"
	}
	return "(" + g.name(&g.nodes) + g.pick("", "", ":A", ":B", ":A|B") + props + ")"
}

func (g *generator) match(optional string) string {
	before, long := len(g.nodes), g.chance(30)
	text := g.node(80)
	var edges, conditions []string
	for i := range g.IntN(3) {
		switch {
		case long && i == 0 && g.portable:
			text += g.arrow(":T"+g.hops()) + g.node(0)
		case long && i == 0:
			text += g.arrow(g.pick("", "", "l"+fmt.Sprint(g.names))+g.pick("", ":T")+g.hops()+g.pick("", "", " {w: 1}")) + g.node(20)
			g.matched++
		case long && g.portable:
			text += g.arrow(":U") + g.node(0)
		default:
			edge := g.name(&g.edges)
			for _, other := range edges {
				conditions = append(conditions, fmt.Sprintf("« AND id(%s) <> id(%s)»", edge, other))
			}
			text, edges = text+g.arrow(edge+g.pick("", "", ":T", ":U", ":T|:U"))+g.node(20), append(edges, edge)
		}
	}
	if !g.portable && g.chance(20) {
		path := g.name(new([]string))
		text, g.others = path+" = "+text, append(g.others, "length("+path+")", "[x IN nodes("+path+") | x.id]", "[x IN relationships("+path+") | id(x)]")
	}
	if g.matched < 3 && g.chance(30) {
		text += ", " + g.node(0)
	}
	if fresh := slices.Clone(g.nodes[before:]); !g.portable && len(fresh) > 0 && g.chance(20) {
		text += g.search(g.pick(fresh...))
		conditions = append(conditions, g.pick("", fmt.Sprintf(" AND v%d > 0.8", g.names)))
	}
	where := "true"
	if g.chance(60) {
		where = g.condition(2)
	}
	return optional + "MATCH " + text + " WHERE " + where + strings.Join(conditions, "")
}

func (g *generator) search(node string) string {
	vector := "[1, 0.3]"
	if other := g.pick(g.nodes...); other != node {
		vector = other + ".v"
	}
	inside, score := g.pick("", " WHERE "+g.condition(1)), g.name(new([]string))
	g.others = append(g.others, "round("+score+", 2)")
	return fmt.Sprintf(" SEARCH %s IN (VECTOR INDEX v FOR %s%s LIMIT %d) SCORE AS %s", node, vector, inside, 1+g.IntN(3), score)
}
