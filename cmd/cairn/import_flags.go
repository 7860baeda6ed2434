package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/kv/graphio"
)

// fileList gathers the files of an import. A file flag belongs to the nearest file before it that can take it, or if
// there is none, to all files after it that can.
type fileList struct {
	files   []graphio.File
	leading []*leadingFlag
}

type fileFlag struct {
	name, usage string
	kinds       []graphio.Kind // nil for all
	set         func(file *graphio.File, value string) error
}

type leadingFlag struct {
	fileFlag
	value string
	used  bool
}

func (f fileFlag) suits(file graphio.File) bool {
	return f.kinds == nil || slices.Contains(f.kinds, file.Kind)
}

func (l *fileList) addFlags(flags *pflag.FlagSet) {
	for _, input := range []struct {
		kind  graphio.Kind
		usage string
	}{
		{graphio.Nodes, "a `file` of nodes: id, label and properties"},
		{graphio.Edges, "a `file` of edges: src, dst, type, weight, time and properties; or a whole graph"},
		{graphio.Hyperedges, "a `file` of hyperedges: members joined by |, type, weight, time and properties"},
		{graphio.Features, "a `file` of sparse features: id index:value ..."},
		{graphio.Vectors, "a `file` of vectors, to store and index"},
	} {
		flags.Func(string(input.kind), input.usage, func(path string) error { return l.addFile(input.kind, path) })
	}
	for _, flag := range fileFlags {
		define := flags.Func
		if !strings.Contains(flag.usage, "`") { // It names no value.
			define = flags.BoolFunc
		}
		define(flag.name, flag.usage, func(value string) error { return l.apply(flag, value) })
	}
}

func (l *fileList) addFile(kind graphio.Kind, path string) error {
	file := graphio.File{Kind: kind, Path: path}
	for _, flag := range l.leading {
		if flag.suits(file) {
			flag.used = true
			_ = flag.set(&file, flag.value) // apply has tried it.
		}
	}
	l.files = append(l.files, file)
	return nil
}

func (l *fileList) apply(flag fileFlag, value string) error {
	for i, file := range slices.Backward(l.files) {
		if flag.suits(file) {
			return flag.set(&l.files[i], value)
		}
	}
	l.leading = append(l.leading, &leadingFlag{fileFlag: flag, value: value})
	return flag.set(&graphio.File{}, value)
}

func (l *fileList) check() error {
	if len(l.files) == 0 {
		return errors.New("name a file with --nodes, --edges, --hyperedges, --features or --vectors")
	}
	if len(slices.DeleteFunc(slices.Clone(l.files), func(file importFile) bool { return file.Path != "-" })) > 1 {
		return errors.New("only one file can be standard input")
	}
	for _, flag := range l.leading {
		if !flag.used && slices.Contains(wholeGraphFlags, flag.name) {
			for i := range l.files {
				flag.used = true
				_ = flag.set(&l.files[i], flag.value) // apply has tried it.
			}
		}
		if !flag.used {
			return fmt.Errorf("--%s is for a file of %s, and there is none", flag.name, flag.kinds[0])
		}
	}
	return nil
}

// wholeGraphFlags go to all files if none is of their own kind, since a file of edges or nodes can hold a whole graph.
var wholeGraphFlags = []string{"label", "merge", "metric"}

var (
	nodeFiles   = []graphio.Kind{graphio.Nodes, graphio.Features, graphio.Vectors}
	edgeFiles   = []graphio.Kind{graphio.Edges}
	linkFiles   = []graphio.Kind{graphio.Edges, graphio.Hyperedges}
	vectorFiles = []graphio.Kind{graphio.Vectors}
)

type importFile = graphio.File

var fileFlags = []fileFlag{
	{"label", "a `label` for every node of the file", nodeFiles, func(f *importFile, label string) error {
		f.Labels = append(f.Labels, label)
		return nil
	}},
	{"type", "the `type` of the edges that have none", linkFiles, setText(func(f *importFile) *string { return &f.Type })},
	{"id-space", "a `name` to put before the file's ids, so that 1 becomes User:1", nil, setText(func(f *importFile) *string { return &f.IDSpace })},
	{"from-space", "the id `space` of the sources", edgeFiles, setText(func(f *importFile) *string { return &f.FromSpace })},
	{"to-space", "the id `space` of the targets", edgeFiles, setText(func(f *importFile) *string { return &f.ToSpace })},
	{"same-ids", "a number that is in the columns of both ends is one node", edgeFiles, setBool(func(f *importFile) *bool { return &f.SameIDs })},
	{"merge", "let the file list an id again, and merge the rows", nodeFiles, setBool(func(f *importFile) *bool { return &f.Merge })},
	{"id", "the `column` of ids, by name or number", []graphio.Kind{graphio.Nodes, graphio.Vectors}, setText(func(f *importFile) *string { return &f.ID })},
	{"from", "the `column` of sources", edgeFiles, setText(func(f *importFile) *string { return &f.From })},
	{"to", "the `column` of targets", edgeFiles, setText(func(f *importFile) *string { return &f.To })},
	{"weight", "the `column` of weights", linkFiles, setText(func(f *importFile) *string { return &f.Weight })},
	{"time", "the `column` of times", linkFiles, setText(func(f *importFile) *string { return &f.Time })},
	{"key", "the `column` that identifies an edge from one import to the next", edgeFiles, setText(func(f *importFile) *string { return &f.Key })},
	{"column", "what a column is, as `name:type`: string, int, float, bool, datetime, int[], vector, json, label, type, members or ignore", nil, setColumnType},
	{"columns", "`names` for all the columns, such as src,dst,weight", nil, func(f *importFile, names string) error {
		f.Columns = strings.Split(names, ",")
		return nil
	}},
	{"header", "whether the first row names the columns: `yes|no`", nil, setText(func(f *importFile) *string { return &f.Header })},
	{"skip", "the number of `lines` to pass over at the top", nil, func(f *importFile, lines string) (err error) {
		if f.Skip, err = strconv.Atoi(lines); err != nil || f.Skip < 0 {
			return errors.New("give a number of lines")
		}
		return nil
	}},
	{"delimiter", "the `character` between cells, or tab or space", nil, setText(func(f *importFile) *string { return &f.Delimiter })},
	{"no-quotes", "read quotation marks as ordinary text", nil, setBool(func(f *importFile) *bool { return &f.NoQuotes })},
	{"encoding", "the `encoding` of text that is not UTF-8, such as windows-1252", nil, setText(func(f *importFile) *string { return &f.Encoding })},
	{"decimal", "the decimal mark: `point|comma`", nil, setText(func(f *importFile) *string { return &f.Decimal })},
	{"dates", "the order within dates: `dmy|mdy|ymd`", nil, setText(func(f *importFile) *string { return &f.Dates })},
	{"time-unit", "the unit of times that are numbers: `s|ms|us|ns|days|years`", nil, setText(func(f *importFile) *string { return &f.TimeUnit })},
	{"as", "the `format`: " + strings.Join(graphio.ImportFormats(), ", "), nil, setText(func(f *importFile) *string { return &f.Format })},
	{"property", "the `property` that takes vectors (default embedding) or features (default features)", []graphio.Kind{graphio.Vectors, graphio.Features}, setText(func(f *importFile) *string { return &f.Property })},
	{"metric", "how vectors are compared: `cosine|dot|euclidean`", vectorFiles, func(f *importFile, metric string) error {
		f.Metric = kv.Metric(metric)
		return f.Metric.Check()
	}},
	{"ids", "a `file` with the id of each row of vectors, or \"rows\" for the row numbers", vectorFiles, setText(func(f *importFile) *string { return &f.IDs })},
}

func setText(field func(*importFile) *string) func(*importFile, string) error {
	return func(f *importFile, value string) error {
		*field(f) = value
		return nil
	}
}

func setBool(field func(*importFile) *bool) func(*importFile, string) error {
	return func(f *importFile, value string) (err error) {
		*field(f), err = strconv.ParseBool(value)
		return err
	}
}

func setColumnType(f *importFile, value string) error {
	at := strings.LastIndexByte(value, ':')
	if at < 1 {
		return errors.New("give a name and a type, such as zip:string")
	}
	if f.ColumnTypes == nil {
		f.ColumnTypes = map[string]string{}
	}
	f.ColumnTypes[value[:at]] = value[at+1:]
	return nil
}
