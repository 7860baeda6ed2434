package graphio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A layout says what the columns of one kind of row mean.
type layout struct {
	*source
	kind    Kind
	columns []column
	at      [roleCount]int // the column of each role, or -1
	key     int
	props   []int
	byName  map[string]int // by heading, for formats whose rows name their own columns

	positional bool // the names say nothing, so the first columns are the id or the ends
	allMembers bool // every cell of a row is a member
}

func (s *source) newLayout(kind Kind) *layout {
	l := &layout{source: s, kind: kind, key: -1, byName: map[string]int{}}
	for i := range l.at {
		l.at[i] = -1
	}
	return l
}

// references returns the flags that name a column, by its role. That of propertyRole is the key.
func (f *File) references() map[role][2]string {
	all := map[role][2]string{
		idRole: {"id", f.ID}, fromRole: {"from", f.From}, toRole: {"to", f.To},
		weightRole: {"weight", f.Weight}, timeRole: {"time", f.Time}, propertyRole: {"key", f.Key},
	}
	maps.DeleteFunc(all, func(_ role, reference [2]string) bool { return reference[1] == "" })
	return all
}

// find returns the column, from start on, that a flag names, or -1.
func (l *layout) find(reference string, start int) int {
	for _, matches := range []func(c column) bool{
		func(c column) bool { return c.heading == reference },
		func(c column) bool {
			return strings.EqualFold(c.heading, reference) || strings.EqualFold(c.name, reference)
		},
	} {
		if at := slices.IndexFunc(l.columns[start:], matches); at >= 0 {
			return start + at
		}
	}
	if number, err := strconv.Atoi(reference); err == nil && start == 0 && 1 <= number && number <= len(l.columns) {
		return number - 1
	}
	return -1
}

// extend adds columns, and gives them the roles that are still free: by flags, then by types, then by names.
func (l *layout) extend(columns ...column) error {
	start := len(l.columns)
	if start+len(columns) > MaxColumns {
		return errManyColumns
	}
	l.columns = append(l.columns, columns...)
	if err := l.applyFlags(start); err != nil {
		return err
	}
	for i := start; i < len(l.columns); i++ {
		if c := &l.columns[i]; c.role > ignoredRole && l.at[c.role] != i {
			if l.at[c.role] >= 0 {
				return fmt.Errorf("both %q and %q are the %s; leave one out with --column NAME:ignore",
					l.columns[l.at[c.role]].heading, c.heading, roleNames[c.role])
			}
			l.at[c.role] = i
		}
	}
	l.applyNames(start)
	return l.nameProperties(start)
}

func (l *layout) applyFlags(start int) error {
	for _, reference := range slices.Sorted(maps.Keys(l.ColumnTypes)) {
		if at := l.find(reference, start); at >= 0 {
			l.found[reference] = true
			if !l.columns[at].declare(l.kind, l.ColumnTypes[reference]) {
				return fmt.Errorf("--column %s: a column of %s cannot be %q", reference, l.kind, l.ColumnTypes[reference])
			}
			l.chosen[l.columns[at].heading] = true
		}
	}
	references := l.references()
	for _, wanted := range slices.Sorted(maps.Keys(references)) {
		at := l.find(references[wanted][1], start)
		switch {
		case at < 0:
			continue
		case wanted == propertyRole && l.kind == Edges:
			l.key = at
			l.columns[at].declare(l.kind, string(cmp.Or(l.columns[at].typ, stringType)))
		case !slices.Contains(rolesOfKind[l.kind], wanted):
			continue
		case at == l.key || slices.Contains(l.at[:], at):
			return fmt.Errorf("two flags name the column %q", l.columns[at].heading)
		default:
			l.give(at, wanted)
		}
		l.found[references[wanted][1]] = true
	}
	return nil
}

func (l *layout) give(at int, to role) {
	if at >= 0 && l.at[to] < 0 {
		l.columns[at].role, l.at[to] = to, at
	}
}

// free returns the first column from start on that has no role yet and matches, or -1.
func (l *layout) free(start int, matches func(c *column) bool) int {
	for i := start; i < len(l.columns); i++ {
		if c := &l.columns[i]; c.role == propertyRole && !c.fixed && matches(c) {
			return i
		}
	}
	return -1
}

func (l *layout) applyNames(start int) {
	if l.kind == Edges {
		l.findEnds(start)
		for i := start; i < len(l.columns); i++ { // An edge cannot have properties of these names.
			if c := l.columns[i]; c.role == propertyRole && c.fixed && !l.chosen[c.heading] && i != l.key {
				if wanted, is := map[string]role{"weight": weightRole, "time": timeRole}[c.name]; is && c.typ != stringType {
					l.give(i, wanted)
				}
			}
		}
	}
	names := make([]string, len(l.columns))
	for i, c := range l.columns[start:] {
		if c.role == propertyRole && !c.fixed {
			names[start+i] = squeezed(c.name)
		}
	}
	for _, wanted := range rolesOfKind[l.kind] {
		for _, usual := range usualNames[wanted] {
			if _, flagged := l.references()[wanted]; !flagged {
				l.give(slices.Index(names, usual), wanted)
			}
		}
	}
	if l.kind != Edges && l.kind != Hyperedges && l.ID == "" && start == 0 && len(l.columns) > 0 {
		c := l.columns[0]
		if c.role == propertyRole && (endsInID(c.name) || slices.Contains([]string{"", "name", "word"}, squeezed(c.name))) {
			l.give(0, idRole)
		}
	}
	if l.positional {
		for _, wanted := range requiredRoles[l.kind] {
			l.give(l.free(0, func(c *column) bool { return c.heading != "" }), wanted)
		}
	}
}

func (l *layout) findEnds(start int) {
	named := func(name string) int {
		return l.free(start, func(c *column) bool { return squeezed(c.name) == name || endName(c.name) == name })
	}
	for _, pair := range usualEnds {
		from, to := named(pair[0]), named(pair[1])
		// Further right in a table, start and end are dates.
		isSpan := pair[0] == "start" && from > 1 && squeezed(l.columns[from].name) == "start"
		if from >= 0 && to >= 0 && !isSpan && l.at[fromRole] < 0 && l.at[toRole] < 0 {
			l.give(from, fromRole)
			l.give(to, toRole)
		}
	}
	for _, pair := range usualEnds[:mixedEnds] {
		l.give(named(pair[0]), fromRole)
		l.give(named(pair[1]), toRole)
	}
	if start > 0 || len(l.columns) < 2 || l.at[fromRole] >= 0 || l.at[toRole] >= 0 {
		return
	}
	from, to := ldbcEnd.FindStringSubmatch(l.columns[0].heading), ldbcEnd.FindStringSubmatch(l.columns[1].heading)
	if from != nil && to != nil && l.columns[0].role == propertyRole && l.columns[1].role == propertyRole {
		l.give(0, fromRole)
		l.give(1, toRole)
		l.columns[0].space, l.columns[1].space = from[1], to[1]
	}
}

// nameProperties finishes the new columns.
func (l *layout) nameProperties(start int) error {
	reserved := map[Kind][]string{Nodes: {"id"}, Hyperedges: {"id"}, Edges: {"weight", "time"}}[l.kind]
	taken := map[string]bool{}
	for _, at := range l.props {
		taken[l.columns[at].name] = true
	}
	for i := start; i < len(l.columns); i++ {
		c := &l.columns[i]
		l.byName[c.heading] = i
		l.setReaders(c)
		switch c.role {
		case fromRole:
			c.space = cmp.Or(l.FromSpace, l.IDSpace, c.space)
		case toRole:
			c.space = cmp.Or(l.ToSpace, l.IDSpace, c.space)
		case idRole, membersRole:
			c.space = cmp.Or(l.IDSpace, c.space)
		}
		switch {
		case c.role != propertyRole:
			continue
		case c.name == "" && i == 0: // the row numbers of pandas and R
			c.role = ignoredRole
			continue
		case c.name == "":
			c.name = "column" + strconv.Itoa(i+1)
		case slices.Contains(reserved, c.name):
			c.name = "original_" + c.name
		}
		if taken[c.name] {
			return fmt.Errorf("two columns are named %.80q; name them all with --columns", c.name)
		}
		taken[c.name], l.props = true, append(l.props, i)
	}
	return nil
}

func (l *layout) setReaders(c *column) {
	c.numbers = numberReader{mark: map[string]choice{"point": first, "comma": second}[l.Decimal], prefersPoint: true}
	c.times = timeReader{
		order:      map[string]choice{"dmy": first, "mdy": second}[l.Dates],
		digitDates: l.Dates == "ymd", unit: l.TimeUnit, unitIsGiven: l.TimeUnit != "",
	}
}

func (l *layout) hasRequiredRoles() bool {
	return !slices.ContainsFunc(requiredRoles[l.kind], func(r role) bool { return l.at[r] < 0 })
}

func (l *layout) checkRequiredRoles() error {
	if l.hasRequiredRoles() {
		return nil
	}
	headings := l.headings()
	switch l.kind {
	case Nodes:
		return fmt.Errorf("the columns (%s) do not show which holds the ids; give --id COLUMN", headings)
	case Hyperedges:
		return fmt.Errorf("the columns (%s) do not show which holds the members; give --column COLUMN:members", headings)
	}
	return fmt.Errorf("the columns (%s) do not show which are the ends of an edge; give --from COLUMN --to COLUMN, "+
		"and --from-space and --to-space if they are ids of different tables", headings)
}

func (l *layout) headings() string {
	var headings []string
	for _, c := range l.columns {
		headings = append(headings, c.heading)
	}
	return fmt.Sprintf("%.200q", strings.Join(headings, ", "))
}

// checkReferences refuses a flag that names no column.
func (s *source) checkReferences() error {
	var known []string
	for _, l := range s.layouts {
		known = append(known, l.headings())
	}
	references := slices.Collect(maps.Values(s.references()))
	for name := range s.ColumnTypes {
		references = append(references, [2]string{"column", name})
	}
	slices.SortFunc(references, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	for _, reference := range references {
		if !s.found[reference[1]] {
			return fmt.Errorf("--%s %s names none of the columns (%s)", reference[0], reference[1], strings.Join(known, ", "))
		}
	}
	return nil
}
