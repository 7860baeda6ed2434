package server

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cairn/cairn/internal/service"
)

// huma derives the document from the endpoints' types, but does not serve them: it parses each request twice.
func newSpec() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", nameSchema)
	schemas.RegisterTypeAlias(reflect.TypeFor[service.Texts](), reflect.TypeFor[textsSchema]())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "Cairn", Version: "1", Description: "A graph database that can say which nodes are alike. " +
			`Among values, a float always has a point or an exponent, and other types are {"$time": ...}, {"$vector": ...} and {"$sparse": ...}.`},
		Servers:  []*huma.Server{{URL: "."}}, // Relative, so that it holds under any prefix.
		Security: []map[string][]string{{"token": {}}, {}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
}

// nameSchema puts the package before the name of another package's type, since several have a Report.
func nameSchema(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch from := t.PkgPath()[strings.LastIndexByte(t.PkgPath(), '/')+1:]; from {
	case "", "server", "service":
		return name
	default:
		return strings.ToUpper(from[:1]) + from[1:] + name
	}
}

type textsSchema struct{}

func (textsSchema) Schema(huma.Registry) *huma.Schema {
	text := &huma.Schema{Type: huma.TypeString}
	return &huma.Schema{OneOf: []*huma.Schema{text, {Type: huma.TypeArray, Items: text}}}
}

// document describes an endpoint that takes in, and answers with out. Either may be nil.
func (h *Handler) document(pattern, summary string, in, out reflect.Type) *huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	op := &huma.Operation{
		Method: method, Path: path, Summary: summary,
		OperationID: strings.ToLower(method) + strings.NewReplacer("/v1", "", "/", "_", "{", "", "}", "").Replace(path),
		Responses: map[string]*huma.Response{
			"200":     {Description: "Success", Content: h.content(out)},
			"default": {Description: "Failure", Content: h.content(reflect.TypeFor[service.Error]())},
		},
	}
	if in != nil && method == http.MethodPost {
		op.RequestBody = &huma.RequestBody{Content: h.content(in)}
	} else if in != nil {
		h.documentParameters(op, in)
	}
	h.spec.AddOperation(op)
	return op
}

func (h *Handler) documentParameters(op *huma.Operation, in reflect.Type) {
	for _, field := range parameters(in) {
		name, optional := jsonName(field)
		parameter := &huma.Param{Name: name, In: "query", Required: !optional, Description: field.Tag.Get("doc"),
			Schema: huma.SchemaFromField(h.spec.Components.Schemas, field, "")}
		if strings.Contains(op.Path, "{"+name+"}") {
			parameter.In = "path"
		}
		op.Parameters = append(op.Parameters, parameter)
	}
}

func (h *Handler) content(t reflect.Type) map[string]*huma.MediaType {
	if t == nil {
		return nil
	}
	return map[string]*huma.MediaType{"application/json": {Schema: h.spec.Components.Schemas.Schema(t, true, "")}}
}
