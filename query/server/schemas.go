package server

import (
	"encoding"
	"encoding/json"
	"path"
	"reflect"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/service"
)

// schemas holds the JSON Schema of each struct that has been met, by name. Beside json, a field can have the tags doc,
// enum, default and required:"false".
type schemas map[string]object

func (s schemas) of(t reflect.Type) object {
	switch t {
	case nil, reflect.TypeFor[json.RawMessage](), reflect.TypeFor[any]():
		return object{}
	case reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case reflect.TypeFor[service.Texts]():
		return object{"oneOf": []object{{"type": "string"}, {"type": "array", "items": object{"type": "string"}}}}
	}
	switch value := reflect.Zero(t); {
	case isText(t):
		return object{"type": "string"}
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem())
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case value.CanInt(), value.CanUint():
		return object{"type": "integer", "format": "int64"}
	case value.CanFloat():
		return object{"type": "number"}
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return object{"type": "array", "items": s.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case t.Name() == "":
		return s.ofStruct(t)
	}
	name := schemaName(t)
	if _, known := s[name]; !known {
		s[name] = nil // A type may refer to itself.
		s[name] = s.ofStruct(t)
	}
	return object{"$ref": "#/components/schemas/" + name}
}

func (s schemas) ofStruct(t reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range jsonFields(t) {
		name, optional := jsonName(field)
		if properties[name] = s.ofField(field); !optional {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func (s schemas) ofField(field reflect.StructField) object {
	schema := s.of(field.Type)
	if doc := field.Tag.Get("doc"); doc != "" {
		schema["description"] = doc
	}
	if choices := field.Tag.Get("enum"); choices != "" {
		schema["enum"] = strings.Split(choices, ",")
	}
	if standard := field.Tag.Get("default"); json.Valid([]byte(standard)) {
		schema["default"] = json.RawMessage(standard)
	} else if standard != "" {
		schema["default"] = standard
	}
	return schema
}

// schemaName puts the package before the name of another package's type, since several have a Report.
func schemaName(t reflect.Type) string {
	capital := func(name string) string { return strings.ToUpper(name[:1]) + name[1:] }
	if from := path.Base(t.PkgPath()); from != "server" && from != "service" && from != "cairn" {
		return capital(from) + capital(t.Name())
	}
	return capital(t.Name())
}

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func jsonFields(t reflect.Type) (fields []reflect.StructField) {
	for _, field := range reflect.VisibleFields(t) {
		if tag := field.Tag.Get("json"); tag != "" && tag != "-" {
			fields = append(fields, field)
		}
	}
	return fields
}

func jsonName(field reflect.StructField) (name string, optional bool) {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name, strings.HasPrefix(options, "omit") || field.Tag.Get("required") == "false"
}
