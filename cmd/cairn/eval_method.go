package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/embedder/eval"
)

const methodHelp = "a method to train without storing it, as `NAME` or NAME:SETTING=VALUE,..., with the flags of embed as settings"

// parseMethod reads a method with its settings, such as node2vec:q=0.5,type=BOUGHT.
func parseMethod(text string, seed uint64) (embedder.Provenance, error) {
	name, list, _ := strings.Cut(text, ":")
	m := addMethodFlags(pflag.NewFlagSet("", pflag.ContinueOnError), false)
	m.seed = seed
	var settings []string
	for piece := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		if len(settings) > 0 && !strings.Contains(piece, "=") { // The value is itself a list.
			settings[len(settings)-1] += "," + piece
		} else {
			settings = append(settings, piece)
		}
	}
	for _, setting := range settings {
		if err := m.setInline(setting); err != nil {
			return embedder.Provenance{}, fmt.Errorf("--method %s: %w", text, err)
		}
	}
	return embedder.Provenance{Method: name, Settings: m.settings, Selection: m.selection, Seed: m.seed}, nil
}

func (m *methodFlags) setInline(setting string) error {
	name, value, found := strings.Cut(setting, "=")
	flag := m.flags.Lookup(name)
	switch {
	case !found:
		return fmt.Errorf("write %q as SETTING=VALUE", setting)
	case flag == nil || name == "method":
		return fmt.Errorf("there is no setting %q; see 'cairn embed --help'", name)
	}
	return flag.Value.Set(value)
}

// parseSweep reads a setting with its values, such as dim=32,64.
func parseSweep(text string) (sweep eval.Sweep, err error) {
	if text == "" {
		return sweep, nil
	}
	setting, values, found := strings.Cut(text, "=")
	if !found {
		return sweep, fmt.Errorf("--sweep %s: write it as SETTING=A,B,...: dim=32,64,128", text)
	}
	for value := range strings.SplitSeq(values, ",") {
		m := addMethodFlags(pflag.NewFlagSet("", pflag.ContinueOnError), false)
		if err := m.setInline(setting + "=" + value); err != nil {
			return sweep, fmt.Errorf("--sweep %s: %w", text, err)
		}
		sweep.Values = append(sweep.Values, m.settings[setting])
	}
	if sweep.Values[0] == nil {
		return sweep, fmt.Errorf("--sweep %s: only a method's own settings can be swept", text)
	}
	sweep.Setting = setting
	return sweep, nil
}
