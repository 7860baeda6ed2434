package graphio

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// propertyPrefix marks a column as a property, whatever its name.
const propertyPrefix = "properties."

// typedHeading is neo4j-admin's name:type[](space){options}.
var typedHeading = regexp.MustCompile(`(?s)^(.*?):(\w+)(\[\])?(?:\(([^()]*)\))?(?:\{([^{}]*)\})?$`)

// typeOption gives a column one of Cairn's types in a header that neo4j-admin has to accept.
const typeOption = "cairn:"

var typesByName = map[string]valueType{
	"string": stringType, "text": stringType, "char": stringType,
	"point": stringType, "duration": stringType, "time": stringType, "localtime": stringType,
	"int": intType, "long": intType, "short": intType, "byte": intType, "int32": intType, "int64": intType, "integer": intType,
	"float": floatType, "double": floatType,
	"bool": boolType, "boolean": boolType,
	"date": timeType, "datetime": timeType, "localdatetime": timeType, "timestamp": timeType,
	"vector": vectorType, "json": jsonType,
}

var rolesByType = map[string]role{
	"id": idRole, "label": labelRole, "start_id": fromRole, "end_id": toRole, "type": typeRole,
	"members": membersRole, "ignore": ignoredRole,
}

var rolesOfKind = map[Kind][]role{
	Nodes:      {ignoredRole, idRole, labelRole},
	Edges:      {ignoredRole, fromRole, toRole, typeRole, weightRole, timeRole},
	Hyperedges: {ignoredRole, membersRole, typeRole, weightRole, timeRole},
	Vectors:    {ignoredRole, idRole},
}

var requiredRoles = map[Kind][]role{Nodes: {idRole}, Edges: {fromRole, toRole}, Hyperedges: {membersRole}}

// declare gives the column a type or role by its name, and reports whether there is one of that name.
func (c *column) declare(kind Kind, what string) bool {
	what = strings.ToLower(what)
	if given, is := rolesByType[what]; is && slices.Contains(rolesOfKind[kind], given) {
		c.role, c.fixed = given, true
		return true
	}
	element, isList := strings.CutSuffix(what, listSuffix)
	typ, known := typesByName[element]
	if !known || isList && (typ == vectorType || typ == jsonType) {
		return false
	}
	if isList {
		typ += listSuffix
	}
	c.role, c.typ, c.fixed = propertyRole, typ, true
	return true
}

// plainColumn is for a format in which a name is only a name.
func plainColumn(heading string) column {
	c := column{heading: heading}
	c.name, c.fixed = strings.CutPrefix(heading, propertyPrefix)
	return c
}

// tableColumn reads a heading of a delimited table.
func tableColumn(kind Kind, heading string) column {
	if parts := typedHeading.FindStringSubmatch(heading); parts != nil {
		c := plainColumn(parts[1])
		if c.declare(kind, parts[2]+parts[3]) {
			c.heading, c.space = heading, parts[4]
			if own, is := strings.CutPrefix(parts[5], typeOption); is {
				c.declare(kind, own)
			}
			return c
		}
	}
	return plainColumn(heading)
}

// words cuts a name such as userId, USER_ID or "User id" into words in lower case.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func squeezed(name string) string { return strings.Join(words(name), "") }

func endsInID(name string) bool {
	parts := words(name)
	return len(parts) > 0 && parts[len(parts)-1] == "id"
}

// usualNames are squeezed, and best first.
var usualNames = map[role][]string{
	idRole:      {"id", "nodeid", "node", "vertexid", "vertex", "indexlevel0"}, // The last is the index of pandas in Parquet.
	labelRole:   {"labels", "labelv", "label", "nodelabel", "nodetype"},
	typeRole:    {"type", "labele", "edgetype", "reltype", "relationshiptype", "relationship", "relation", "predicate"},
	weightRole:  {"weight", "weights", "edgeweight"},
	timeRole:    {"time", "timestamp", "ts", "datetime", "date", "creationdate", "createdat"},
	membersRole: {"members", "member", "hyperedge", "nodes"},
}

// usualEnds are best first. The first mixedEnds pairs may be mixed, as in src and target.
var usualEnds = [][2]string{
	{"src", "dst"}, {"source", "target"}, {"from", "to"}, {"origin", "destination"}, {"orig", "dest"}, {"source", "tgt"},
	{"head", "tail"}, {"subject", "object"}, {"sender", "recipient"}, {"sender", "receiver"}, {"parent", "child"},
	{"follower", "followee"}, {"node1", "node2"}, {"id1", "id2"}, {"nodea", "nodeb"}, {"u", "v"}, {"start", "end"},
}

const mixedEnds = 6

var endSuffix = regexp.MustCompile(`(node|vertex|n)?id$|(node|vertex)$`)

// endName is a column's name as usualEnds spells it: FromNodeId is from.
func endName(name string) string { return endSuffix.ReplaceAllString(squeezed(name), "") }

var (
	// placeholder matches the names that programs make up for columns.
	placeholder = regexp.MustCompile(`^(?i)(|f|v|x|_|_c|c|col|column|field|var|unnamed:)[ _]?\d+$`)
	// ldbcEnd is how LDBC names an end: by the label of its nodes.
	ldbcEnd = regexp.MustCompile(`^([A-Z]\w*)\.id(\.1)?$`)

	// codeWords name columns that hold text even if it is all digits.
	codeWords = []string{
		"zip", "zipcode", "postal", "postalcode", "postcode", "plz", "phone", "telephone", "fax",
		"isbn", "ean", "upc", "sku", "ssn", "fips", "version",
	}
)

func namesCodes(name string) bool {
	return endsInID(name) || slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(codeWords, word) })
}
