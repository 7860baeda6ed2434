package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/cairn/cairn/embedder"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/walkers"
)

// methodFlags are the flags that embed and walk share. Those of the methods' settings follow from package embedder.
type methodFlags struct {
	flags     *pflag.FlagSet
	name      string
	settings  map[string]any // those that were given
	selection walkers.Selection
	seed      uint64
}

func addMethodFlags(flags *pflag.FlagSet, onlyWalks bool) *methodFlags {
	m := &methodFlags{flags: flags, settings: map[string]any{}}
	var names []string
	methods := embedder.Methods()
	for _, method := range methods {
		if embedder.MakesWalks(method) || !onlyWalks {
			names = append(names, method.Name())
		}
	}
	flags.SortFlags = false
	flags.StringVar(&m.name, "method", names[0], strings.Join(names, ", "))
	for _, setting := range embedder.Settings() {
		if setting.Walks || !onlyWalks {
			help, standard := describeSetting(setting, methods)
			flags.Var(settingFlag{setting.Name, setting.List, standard, m.settings}, setting.Name, help)
		}
	}
	flags.Uint64Var(&m.seed, "seed", 0, "seed of the random numbers")
	flags.StringArrayVar(&m.selection.Labels, "label", nil, "use only nodes with this `label`; repeatable")
	flags.StringArrayVar(&m.selection.Types, "type", nil, "use only edges of this `type`; repeatable")
	flags.TextVar(&m.selection.Direction, "direction", kv.Both, "which `way` to follow edges: both, out or in")
	flags.StringVar(&m.selection.Weight, "weight", "", "edge `property` to use as the weight, or \"none\" to ignore weights")
	return m
}

// describeSetting returns the help of a setting, and its default in the first method that takes it.
func describeSetting(setting embedder.Setting, methods []embedder.Method) (help string, standard any) {
	var takers, others []string
	for _, method := range methods {
		if !slices.Contains(embedder.SettingNames(method), setting.Name) {
			continue
		}
		var defaults map[string]any
		encoded, _ := json.Marshal(method) // Defaults always encode and decode.
		_ = json.Unmarshal(encoded, &defaults)
		if takers = append(takers, method.Name()); len(takers) == 1 {
			standard = defaults[setting.Name]
		} else if !reflect.DeepEqual(standard, defaults[setting.Name]) {
			others = append(others, method.Name())
		}
	}
	if help = setting.Help; setting.Choices != nil {
		help += ": " + strings.Join(setting.Choices, ", ")
	}
	if len(others) > 0 {
		help += "; the default differs for " + strings.Join(others, ", ")
	}
	if len(takers) <= 4 {
		help = "[" + strings.Join(takers, ", ") + "] " + help
	}
	return help, standard
}

// A settingFlag is a list of words, or else a number, a list of numbers or a word, like its default.
type settingFlag struct {
	name     string
	list     bool
	standard any
	given    map[string]any
}

func (f settingFlag) String() string {
	if f.standard == nil {
		return ""
	}
	if _, hasNumbers := f.standard.([]any); hasNumbers {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(f.standard), "[]"), " ", ",")
	}
	return fmt.Sprint(f.standard)
}

func (f settingFlag) Type() string {
	if _, isNumber := f.standard.(float64); isNumber {
		return "number"
	}
	if _, hasNumbers := f.standard.([]any); hasNumbers {
		return "numbers"
	}
	if f.list {
		return "strings"
	}
	return "string"
}

func (f settingFlag) Set(text string) (err error) {
	if _, hasNumbers := f.standard.([]any); hasNumbers {
		var numbers []float64
		if json.Unmarshal([]byte("["+text+"]"), &numbers) != nil {
			return fmt.Errorf("%q is not a list of numbers such as 0,1,0.5", text)
		}
		f.given[f.name] = numbers
	} else if f.list {
		earlier, _ := f.given[f.name].([]string)
		f.given[f.name] = append(earlier, strings.Split(text, ",")...)
	} else if f.Type() == "string" {
		f.given[f.name] = text
	} else if f.given[f.name], err = strconv.ParseFloat(text, 64); err != nil {
		return fmt.Errorf("%q is not a number", text)
	}
	return nil
}
