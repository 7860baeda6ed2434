package graphio

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// graphMLSpace is the namespace of the attribute that gives a key one of the types that GraphML lacks.
const graphMLSpace = "urn:cairn:graphml"

// A graphMLKey declares an attribute.
type graphMLKey struct {
	ID        string  `xml:"id,attr"`
	For       string  `xml:"for,attr"`
	Name      string  `xml:"attr.name,attr"`
	Type      string  `xml:"attr.type,attr"`
	CairnType string  `xml:"urn:cairn:graphml type,attr"`
	Drawing   string  `xml:"yfiles.type,attr"`
	Default   *string `xml:"default"`

	column column
}

// A graphMLItem is a node, an edge or a hyperedge.
type graphMLItem struct {
	ID     string `xml:"id,attr"`
	Source string `xml:"source,attr"`
	Target string `xml:"target,attr"`
	Label  string `xml:"label,attr"` // where Neo4j puts the type of an edge
	Data   []struct {
		Key  string `xml:"key,attr"`
		Text string `xml:",chardata"`
	} `xml:"data"`
	Endpoints []struct {
		Node string `xml:"node,attr"`
	} `xml:"endpoint"`
	Graph *struct{} `xml:"graph"`
}

var graphMLKinds = map[string]Kind{"node": Nodes, "edge": Edges, "hyperedge": Hyperedges}

// xmlTokens puts limits on a decoder, whose own are far off.
type xmlTokens struct {
	raw   *xml.Decoder
	text  io.Reader
	size  int // of what was read since the last node or edge
	depth int
}

func (t *xmlTokens) Read(p []byte) (int, error) {
	if t.size > MaxRowBytes {
		return 0, errLongRow
	}
	n, err := t.text.Read(p)
	t.size += n
	return n, err
}

func (t *xmlTokens) Token() (xml.Token, error) {
	token, err := t.raw.Token()
	switch token.(type) {
	case xml.StartElement:
		if t.depth++; t.depth > MaxNesting {
			return nil, errNesting
		}
	case xml.EndElement:
		t.depth--
	}
	return token, err
}

func (s *source) readGraphML(visit func(*row) error) error {
	text, err := s.text()
	if err != nil {
		return err
	}
	tokens := &xmlTokens{text: text}
	tokens.raw = xml.NewDecoder(bufio.NewReader(tokens))
	tokens.raw.CharsetReader = func(name string, input io.Reader) (io.Reader, error) {
		declared, err := htmlindex.Get(name)
		if err != nil || s.Encoding != "" || strings.HasPrefix(strings.ToLower(name), "utf") { // It is UTF-8 by now.
			return input, err
		}
		return declared.NewDecoder().Reader(input), nil
	}
	err = (&graphMLReader{source: s, tokens: tokens, keys: map[string]*graphMLKey{}}).read(visit)
	if syntax, is := errors.AsType[*xml.SyntaxError](err); is {
		err = fmt.Errorf("not well-formed XML: %s", syntax.Msg)
		if strings.Contains(syntax.Msg, "UTF-8") {
			err = checkText("\xFF")
		}
	}
	line, _ := tokens.raw.InputPos()
	return atLine(line, err)
}

type graphMLReader struct {
	*source
	tokens   *xmlTokens
	keys     map[string]*graphMLKey
	declared []*graphMLKey
	graphs   int
}

func (g *graphMLReader) read(visit func(*row) error) error {
	decoder := xml.NewTokenDecoder(g.tokens)
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && g.graphs > 0:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("not GraphML: there is no <graph>")
		case err != nil:
			return err
		}
		start, is := token.(xml.StartElement)
		if !is {
			continue
		}
		g.tokens.size = 0
		switch name := start.Name.Local; {
		case g.tokens.depth == 1 && name != "graphml":
			err = fmt.Errorf("not GraphML: the root element is <%.40s>", name)
		case name == "graphml":
		case name == "graph":
			if g.graphs++; g.graphs > 1 {
				err = errors.New("the file holds more than one graph")
			}
		case name == "key":
			err = g.readKey(decoder, start)
		case graphMLKinds[name] != "":
			err = g.readItem(decoder, start, visit)
		default:
			err = decoder.Skip()
		}
		if err != nil {
			return err
		}
	}
}

func (g *graphMLReader) readKey(decoder *xml.Decoder, start xml.StartElement) error {
	key := &graphMLKey{}
	if err := decoder.DecodeElement(key, &start); err != nil {
		return err
	}
	key.Name = cmp.Or(key.Name, key.ID)
	key.column = column{heading: key.Name, typ: cmp.Or(typesByName[strings.ToLower(cmp.Or(key.CairnType, key.Type))], stringType)}
	key.column.numbers.mark = first
	if strings.EqualFold(key.Name, "label") { // a display name
		key.Name = propertyPrefix + key.Name
	}
	if g.keys[key.ID] = key; key.Drawing == "" {
		g.declared = append(g.declared, key)
	}
	if len(g.keys) > MaxColumns {
		return errManyColumns
	}
	return nil
}

func (g *graphMLReader) readItem(decoder *xml.Decoder, start xml.StartElement, visit func(*row) error) error {
	r := record{kind: graphMLKinds[start.Name.Local]}
	r.line, _ = g.tokens.raw.InputPos()
	var item graphMLItem
	if err := decoder.DecodeElement(&item, &start); err != nil {
		return err
	}
	if item.Graph != nil {
		return atLine(r.line, errors.New("graphs within nodes are not supported; ungroup them"))
	}
	r.addStructure(item)
	given, structural := map[string]string{}, len(r.names)
	for _, data := range item.Data {
		if given[data.Key] = data.Text; g.keys[data.Key] == nil { // Neo4j leaves keys undeclared.
			g.keys[data.Key] = &graphMLKey{ID: data.Key, Name: data.Key, column: column{typ: stringType}}
			g.declared = append(g.declared, g.keys[data.Key])
		}
	}
	for _, key := range g.declared {
		text, has := given[key.ID]
		isOwn := key.For == start.Name.Local || key.For == "all" || key.For == ""
		if !has && isOwn && key.Default != nil {
			text, has = *key.Default, true
		}
		if !has && (key.For != start.Name.Local || g.layoutOf(r.kind).columns != nil) || item.Label != "" && key.ID == "label" {
			continue // The first item brings all the declared names, so that the best of them get the roles.
		}
		value, err := key.value(text, has)
		if err != nil {
			return atLine(r.line, err)
		}
		if slices.Contains(r.names[:structural], key.Name) {
			r.add(propertyPrefix+key.Name, value)
		} else if value != nil || !slices.Contains(r.names, key.Name) {
			r.add(key.Name, value)
		}
	}
	return g.visitRecord(r, visit)
}

func (r *record) addStructure(item graphMLItem) {
	switch r.kind {
	case Nodes:
		r.add("id", item.ID)
	case Edges:
		r.add("src", item.Source)
		if r.add("dst", item.Target); item.Label != "" {
			r.add("type", item.Label)
		}
	default:
		members := []any{}
		for _, endpoint := range item.Endpoints {
			members = append(members, endpoint.Node)
		}
		r.add("members", members)
	}
}

func (k *graphMLKey) value(text string, has bool) (any, error) {
	switch {
	case !has:
		return nil, nil
	case k.Name == "labels" && strings.HasPrefix(text, ":") && k.column.typ == stringType: // Neo4j's :Movie:Sequel
		return strings.ReplaceAll(text, ":", ";"), nil
	case k.column.typ == stringType:
		return text, nil
	}
	value, err := k.column.parse(strings.TrimSpace(text))
	return value, k.column.blame(err)
}
