package server

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/cairn/cairn/internal/service"
)

type object = map[string]any

// A specification is the OpenAPI document. It follows from the endpoints' Go types, so it cannot drift from them.
type specification struct {
	paths   map[string]map[string]*operationSpec
	schemas schemas
}

type operationSpec struct {
	ID          string            `json:"operationId"`
	Summary     string            `json:"summary"`
	Parameters  []object          `json:"parameters,omitempty"`
	RequestBody object            `json:"requestBody,omitempty"`
	Responses   map[string]object `json:"responses"`
	Security    []object          `json:"security,omitzero"`
}

func newSpecification() *specification {
	return &specification{map[string]map[string]*operationSpec{}, schemas{}}
}

func (s *specification) whole() object {
	return object{
		"openapi": "3.1.0",
		"info": object{"title": "Cairn", "version": "1", "description": "A graph database that can say which nodes are alike. Among values, " +
			`a float always has a point or an exponent, and other types are {"$time": ...}, {"$vector": ...} and {"$sparse": ...}.`},
		"servers":  []object{{"url": "."}}, // Relative, so that it holds under any prefix.
		"security": []object{{"token": []string{}}, {}},
		"paths":    s.paths,
		"components": object{
			"schemas":         s.schemas,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

// add describes an endpoint that takes in, unless that is nil, and answers with out. A nil out stands for any JSON.
func (s *specification) add(pattern, summary string, in, out reflect.Type) *operationSpec {
	method, path, _ := strings.Cut(pattern, " ")
	op := &operationSpec{
		ID:      strings.ToLower(method) + strings.NewReplacer("/v1", "", "/", "_", "{", "", "}", "").Replace(path),
		Summary: summary,
		Responses: map[string]object{
			"200":     s.body("The answer", out),
			"default": s.body("A failure", reflect.TypeFor[service.Error]()),
		},
	}
	if in != nil && method == http.MethodPost {
		op.RequestBody = s.body("The request", in)
	} else if in != nil {
		op.Parameters = s.parameters(path, in)
	}
	if s.paths[path] == nil {
		s.paths[path] = map[string]*operationSpec{}
	}
	s.paths[path][strings.ToLower(method)] = op
	return op
}

func (s *specification) parameters(path string, in reflect.Type) (described []object) {
	for _, field := range jsonFields(in) {
		name, optional := jsonName(field)
		parameter := object{"name": name, "in": "query", "required": !optional, "schema": s.schemas.ofField(field)}
		if strings.Contains(path, "{"+name+"}") {
			parameter["in"] = "path"
		}
		described = append(described, parameter)
	}
	return described
}

func (s *specification) body(description string, t reflect.Type) object {
	return bodyOf(description, "application/json", s.schemas.of(t))
}

func bodyOf(description, mediaType string, schema object) object {
	return object{"description": description, "content": object{mediaType: object{"schema": schema}}}
}
