package cypher

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/kv"
)

// Format writes expressions for a person to read, and cuts long ones short.
func Format(separator string, exprs ...Expr) string {
	var f formatter
	f.list(separator, exprs)
	return f.String()
}

type formatter struct{ strings.Builder }

func (f *formatter) list(separator string, exprs []Expr) {
	for i, expr := range exprs {
		if i > 0 {
			f.write(separator)
		}
		if o, _ := expr.(Operation); separator == " AND " && len(exprs) > 1 && (o.Op == Or || o.Op == Xor) {
			f.operand(expr)
		} else {
			f.write(expr)
		}
	}
}

// write takes texts and expressions.
func (f *formatter) write(pieces ...any) {
	const long = 1000
	for _, piece := range pieces {
		if f.Len() > long {
			if !strings.HasSuffix(f.String(), "…") {
				f.WriteString("…")
			}
			return
		}
		switch piece := piece.(type) {
		case string:
			f.WriteString(piece)
		case Literal:
			f.write(formatValue(piece.Value, 2))
		case Variable:
			f.write(piece.String())
		case Property:
			f.write(piece.Of, ".", piece.Key)
		case HasLabel:
			f.write(piece.Of, ":", piece.Label)
		case Operation:
			f.operation(piece)
		case *Loop:
			f.loop(piece)
		case *Subquery:
			f.subquery(piece)
		}
	}
}

func (f *formatter) operation(o Operation) {
	brackets, isList := map[Op]string{makeList: "[]", makeMap: "{}"}[o.Op]
	switch _, isFunction := functions[o.Op]; {
	case isList:
		f.write(brackets[:1])
		f.list(", ", o.Operands)
		f.write(brackets[1:])
	case isFunction || o.Op == choose || o.Op == makePath:
		f.write(string(o.Op), "(")
		f.list(", ", o.Operands)
		f.write(")")
	case o.Op == subscript || o.Op == slice:
		f.write(o.Operands[0], "[")
		f.list("..", o.Operands[1:])
		f.write("]")
	case o.Op == Not:
		f.write("NOT ")
		f.operand(o.Operands[0])
	case o.Op == IsNull:
		f.operand(o.Operands[0])
		f.write(" IS NULL")
	case o.Op == asID || len(o.Operands) == 1:
		f.write(o.Operands[0])
	default:
		f.operand(o.Operands[0])
		f.write(" ", string(o.Op), " ")
		f.operand(o.Operands[1])
	}
}

func (f *formatter) operand(expr Expr) {
	if o, ok := expr.(Operation); ok && functions[o.Op].call == nil && !slices.Contains([]Op{makeList, makeMap, subscript, slice, asID}, o.Op) {
		f.write("(", expr, ")")
	} else {
		f.write(expr)
	}
}

func (f *formatter) loop(l *Loop) {
	opening, closing := string(l.Op)+"(", ")"
	if l.Op == mapList {
		opening, closing = "[", "]"
	}
	if f.write(opening); l.Op == reduce {
		f.write(l.Total, " = ", l.Start, ", ")
	}
	if f.write(l.Item, " IN ", l.List); l.Where != nil {
		f.write(" WHERE ", l.Where)
	}
	if l.Yield != nil {
		f.write(" | ", l.Yield)
	}
	f.write(closing)
}

func (f *formatter) subquery(s *Subquery) {
	var pattern []Expr
	for _, link := range s.Links {
		pattern = append(pattern, link.String())
	}
	for _, node := range s.Nodes {
		if !slices.ContainsFunc(s.Links, func(l Link) bool { return l.Left == node || l.Right == node }) {
			pattern = append(pattern, "("+node.String()+")")
		}
	}
	f.write(map[bool]string{false: "EXISTS { ", true: "COUNT { "}[s.Counts])
	if f.list(", ", pattern); len(s.Conditions) > 0 {
		f.write(" WHERE ")
		f.list(" AND ", s.Conditions)
	}
	f.write(" }")
}

func formatValue(value any, depth int) string {
	const shown = 5
	switch value := value.(type) {
	case string:
		return fmt.Sprintf("%.60q", value)
	case bool, int64, float64, time.Time:
		text, _ := toText(value)
		return text
	case fmt.Stringer:
		return fmt.Sprintf("%.60q", value)
	case []any:
		var items []string
		for _, item := range value[:min(len(value), shown, depth*shown)] {
			items = append(items, formatValue(item, depth-1))
		}
		if len(items) < len(value) {
			items = append(items, "…")
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return Describe(value)
}

func (v Variable) String() string {
	if v.Name == "" {
		return fmt.Sprint("_", v.Slot)
	}
	return v.Name
}

func (l Link) String() string {
	inside := l.Name
	if len(l.Types) > 0 {
		inside += ":" + strings.Join(l.Types, "|")
	}
	if l.IsList {
		inside += fmt.Sprintf("*%d..%d", l.MinHops, l.MaxHops)
	}
	return fmt.Sprintf(map[kv.Direction]string{kv.Both: "(%v)-[%s]-(%v)", kv.Out: "(%v)-[%s]->(%v)", kv.In: "(%v)<-[%s]-(%v)"}[l.Direction], l.Left, inside, l.Right)
}
