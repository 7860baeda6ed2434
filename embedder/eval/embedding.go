package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
)

// An Embedding is a stored vector property, or else a record of how to train vectors.
type Embedding struct {
	Property string
	Record   embedder.Provenance
	// Name labels its row. It defaults to the property or the method.
	Name string
}

// A Sweep is the values to try for one of the methods' settings, such as "dim".
type Sweep struct {
	Setting string
	Values  []any
}

// A candidate is an embedding at one value of the sweep.
type candidate struct {
	row      Row
	property string               // empty if the stored vectors will not do
	record   *embedder.Provenance // nil for vectors that an application stored
}

func candidatesOf(s *kv.Snapshot, embeddings []Embedding, sweep Sweep) (candidates []candidate, err error) {
	if err := sweep.check(); err != nil {
		return nil, err
	}
	swept := false
	for _, embedding := range embeddings {
		c, err := embedding.candidate(s)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(candidates, func(other candidate) bool { return other.row.Name == c.row.Name }) {
			return nil, refusal.Errorf("two of the embeddings have the name %q", c.row.Name)
		}
		if c.record == nil || !hasSetting(c.record.Method, sweep.Setting) {
			candidates = append(candidates, c)
			continue
		}
		swept = true
		for _, value := range sweep.Values {
			record := *c.record
			record.Settings = map[string]any{}
			maps.Copy(record.Settings, c.record.Settings)
			record.Settings[sweep.Setting] = value
			if _, err := embedder.NewMethod(record.Method, record.Settings); err != nil {
				return nil, err
			}
			candidates = append(candidates, candidate{row: Row{Name: c.row.Name, Value: value}, record: &record})
		}
	}
	if sweep.Setting != "" && !swept {
		return nil, refusal.Errorf("none of the embeddings is trained by a method with the setting %q", sweep.Setting)
	}
	return candidates, nil
}

func (s Sweep) check() error {
	if (s.Setting == "") != (len(s.Values) == 0) {
		return refusal.Errorf("a sweep needs a setting and its values")
	}
	seen := map[string]bool{}
	for _, value := range s.Values {
		if seen[fmt.Sprint(value)] {
			return refusal.Errorf("the sweep has the value %v twice", value)
		}
		seen[fmt.Sprint(value)] = true
	}
	return nil
}

func (e Embedding) candidate(s *kv.Snapshot) (candidate, error) {
	c := candidate{Row{Name: cmp.Or(e.Name, e.Property, e.Record.Method)}, e.Property, &e.Record}
	if e.Property == "" {
		_, err := embedder.NewMethod(e.Record.Method, e.Record.Settings)
		return c, err
	}
	info, err := s.VectorInfo(e.Property)
	if err == nil {
		c.record, err = embedder.ProvenanceOf(info)
	}
	return c, err
}

func hasSetting(method, setting string) bool {
	_, err := embedder.NewMethod(method, map[string]any{setting: nil})
	return err == nil
}
