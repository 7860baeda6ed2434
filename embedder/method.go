package embedder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/refusal"
)

// A Method is a way to embed a graph, with its settings. Its JSON form names them as the command line does.
type Method interface {
	// Name is the method's name on the command line.
	Name() string

	// defaults returns the method with every setting at its default.
	defaults() Method
	// embed is called on a method with every setting resolved and checked.
	embed(context.Context, *job) (*model, error)
}

// methods lists every method. The first is the default.
var methods = []Method{
	DeepWalk{}, Node2Vec{}, LINE{}, Spectral{}, NetMF{}, FastRP{}, Struc2Vec{}, Status{}, Community{},
	Attributed{}, GAE{}, VGAE{}, GraphSAGE{}, Metapath2Vec{}, Multiplex{}, Temporal{}, Bipartite{}, Signed{}, Hypergraph{},
}

// Methods returns every method, with its settings at their defaults.
func Methods() []Method {
	all := make([]Method, len(methods))
	for i, method := range methods {
		all[i] = method.defaults()
	}
	return all
}

// NewMethod returns the method of the given name with the given settings, for callers that have them as text. A
// setting that the method does not use is an error.
func NewMethod(name string, settings map[string]any) (Method, error) {
	var names []string
	for _, method := range methods {
		if names = append(names, method.Name()); method.Name() != name {
			continue
		}
		known := SettingNames(method)
		for _, setting := range slices.Sorted(maps.Keys(settings)) {
			if !slices.Contains(known, setting) {
				return nil, refusal.Errorf("%s does not use the setting %q; it takes %s", name, setting, strings.Join(known, ", "))
			}
		}
		if err := checkSettings(settings); err != nil {
			return nil, err
		}
		return overlay(method, settings)
	}
	return nil, refusal.Errorf("there is no method %q; there are %s", name, strings.Join(names, ", "))
}

// SettingNames lists the settings that a method takes.
func SettingNames(method Method) (names []string) {
	for field := range reflect.TypeOf(method.defaults()).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

// overlay returns a method of the same type as kind, with the settings that the layers have. Later layers win.
// Settings are matched by name, so a layer can be any method, a map, or stored JSON.
func overlay(kind Method, layers ...any) (Method, error) {
	merged := reflect.New(reflect.TypeOf(kind))
	for _, layer := range layers {
		encoded, err := json.Marshal(layer)
		if err == nil {
			err = json.Unmarshal(encoded, merged.Interface())
		}
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is && wrong.Type.Kind() == reflect.Int {
			return nil, refusal.Errorf("%s must be a whole number", wrong.Field)
		} else if err != nil {
			return nil, refusal.Errorf("the settings of %s: %v", kind.Name(), err)
		}
	}
	return merged.Elem().Interface().(Method), nil
}

// overlaid is overlay for layers that are resolved methods, which cannot fail.
func overlaid[M Method](layers ...any) M {
	var kind M
	merged, _ := overlay(kind, layers...)
	return merged.(M)
}

// resolve fills in the settings that method leaves zero, from recorded and then from the defaults, and checks them.
func resolve(method Method, recorded json.RawMessage) (Method, map[string]any, error) {
	resolved, err := overlay(method.defaults(), method.defaults(), recorded, method)
	if err != nil {
		return nil, nil, err
	}
	var settings map[string]any
	encoded, err := json.Marshal(resolved)
	if err == nil {
		err = json.Unmarshal(encoded, &settings)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the settings of %s: %w", method.Name(), err)
	}
	return resolved, settings, checkSettings(settings)
}
