package graphio

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// kindKey says what a line is, in a file that holds a whole graph.
const kindKey = "kind"

var recordNames = map[Kind]string{Nodes: "node", Edges: "edge", Hyperedges: "hyperedge"}

// readJSONLines reads an object on each line. Its members are columns, and those of "properties" are properties.
func (s *source) readJSONLines(visit func(*row) error) error {
	isEmpty := true
	err := s.eachLine(func(number int, line string) error {
		object, err := parseJSONObject(line)
		if isEmpty && (line[0] == '[' || line == "{" || object["nodes"] != nil && (object["links"] != nil || object["edges"] != nil)) {
			err = errors.New("this is one JSON document, and not JSON Lines with a node or an edge on each line")
		}
		if isEmpty = false; err != nil {
			return err
		}
		r := record{kind: s.Kind, line: number}
		if s.Kind != Vectors {
			r.takeKind(object)
		}
		properties, hasProperties := object["properties"].(map[string]any)
		if hasProperties {
			delete(object, "properties")
		}
		if err := errors.Join(r.addObject("", object), r.addObject(propertyPrefix, properties)); err != nil {
			return err
		}
		return s.visitRecord(r, visit)
	})
	if err == nil && isEmpty {
		return errEmpty
	}
	return err
}

// takeKind reads what a line says it is, in Cairn's way or in that of Neo4j's APOC.
func (r *record) takeKind(object map[string]any) {
	for kind, name := range recordNames {
		if object[kindKey] == name {
			r.kind = kind
			delete(object, kindKey)
			return
		}
	}
	start, hasStart := object["start"].(map[string]any)
	end, hasEnd := object["end"].(map[string]any)
	switch {
	case object["type"] == "node" && object["id"] != nil && (r.kind == Nodes || object["labels"] != nil || object["properties"] != nil):
		r.kind = Nodes
		delete(object, "type")
	case object["type"] == "relationship" && hasStart && hasEnd:
		r.kind = Edges
		object["src"], object["dst"], object["type"] = start["id"], end["id"], object["label"]
		for _, key := range []string{"start", "end", "label", "id"} {
			delete(object, key)
		}
	}
}

func (r *record) addObject(prefix string, object map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		value, err := fromJSON(object[name])
		if err != nil {
			return fmt.Errorf("%.80q: %w", name, err)
		}
		r.add(prefix+name, value)
	}
	return nil
}
