package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cairn/cairn/internal/testgraph"
)

// These tests hold the manual to the product. Each block of a page is fenced, and its language says how it is checked:
//
//	sh            Runs, in the page's order, after the script and among the files of testdata/manual/PAGE.txtar. The
//	              files of testdata/manual/common.txtar are there too.
//	text          Right after an sh block, it is the end of what that prints, but for the numbers. Elsewhere it is prose.
//	go            Is quoted from a program or test under examples.
//	cypher, json  Are run by TestTheQueryReferenceIsRight in the top package, and so belong in queries.md.
const root = "../.."

var exemptPages = map[string]string{
	"benchmarks":   "it times large inputs",
	"contributing": "it runs the tests, the linters and a release",
}

// exemptCommands has the starts of the commands that do not run, and why.
var exemptCommands = map[string]string{
	"go install github.com/":                  "it needs the network; the test builds the same programs",
	"go get github.com/":                      "it needs the network",
	"go test ":                                "it is a benchmark or a long test",
	"go run ./bench/":                         "it is a benchmark",
	"(umask 077; openssl ":                    "it needs a Unix shell and OpenSSL",
	"export CAIRN_TOKEN_FILE=":                "its file comes from OpenSSL",
	"cairn serve shop.db --listen :7438 ":     "it would listen to the network",
	"cairn eval cora.db classify --all-nodes": "it is a measurement on public data, and needs Bash's braces",
}

type block struct {
	language, text string
	followsShell   bool
}

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```\n")

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	testgraph.Must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	testgraph.Must(t, err)
	return paths
}

// manual returns the blocks of each page.
func manual(t *testing.T) map[string][]block {
	pages := map[string][]block{}
	for _, path := range append(glob(t, "docs/*.md"), filepath.Join(root, "README.md")) {
		page, text, shellEnd := strings.TrimSuffix(filepath.Base(path), ".md"), readText(t, path), -1
		if reason, exempt := exemptPages[page]; exempt {
			t.Logf("not checked, since %s: %s", reason, path)
			continue
		}
		if stray := regexp.MustCompile("\n\n(    |\t).*|```.*").FindString(fenced.ReplaceAllString(text, "")); stray != "" {
			t.Errorf("%s has code that no test sees; fence it: %s", path, stray)
		}
		for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
			b := block{text[at[2]:at[3]], text[at[4]:at[5]], at[0] == shellEnd}
			isQuery := page == "queries" && (b.language == "cypher" || b.language == "json")
			if !isQuery && !slices.Contains([]string{"sh", "text", "go"}, b.language) {
				t.Errorf("%s has a block in %q, which no test checks", path, b.language)
			}
			if b.language == "sh" {
				shellEnd = at[1]
			}
			pages[page] = append(pages[page], b)
		}
	}
	return pages
}

func TestTheManualsGoIsFromTheExamples(t *testing.T) {
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var examples []string
	for _, path := range glob(t, "examples/*/*.go") {
		examples = append(examples, unspaced(readText(t, path)))
	}
	for page, blocks := range manual(t) {
		for _, b := range blocks {
			quotes := func(example string) bool { return strings.Contains(example, unspaced(b.text)) }
			if b.language == "go" && !slices.ContainsFunc(examples, quotes) {
				t.Errorf("%s.md shows code that is in no file under examples:\n%s", page, b.text)
			}
		}
	}
}

func TestTheManualsCommandsRun(t *testing.T) {
	folder, unused := t.TempDir(), maps.Clone(exemptCommands)
	isExempt := func(command string) bool {
		for start, reason := range exemptCommands {
			if strings.HasPrefix(command, start) {
				t.Logf("not run, since %s: %s", reason, command)
				delete(unused, start)
				return true
			}
		}
		return false
	}
	for page, blocks := range manual(t) {
		if script := scriptOf(t, blocks, isExempt); script != "" {
			testgraph.Must(t, os.WriteFile(filepath.Join(folder, page+".txtar"), withFixtures(t, page, script), 0o600))
		}
	}
	testgraph.Equal(t, "exemptions that no page needs", unused, map[string]string{})

	if output, err := exec.Command("go", "build", "-o", folder, root+"/examples/recommender").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	testscript.Run(t, testscript.Params{
		Dir:  folder,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"start": startProgram, "curl": curl},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PROGRAMS", folder)
			return os.CopyFS(filepath.Join(env.WorkDir, "sample"), os.DirFS(root+"/docs/sample"))
		},
	})
}

func scriptOf(t *testing.T, blocks []block, isExempt func(command string) bool) string {
	var script strings.Builder
	for _, b := range blocks {
		if b.language == "text" && b.followsShell {
			fmt.Fprintf(&script, "stdout '%s'\n", outputPattern(b.text))
		} else if b.language == "sh" {
			for _, command := range slices.DeleteFunc(shellCommands(b.text), isExempt) {
				lines, err := scriptLines(command)
				testgraph.Must(t, err)
				script.WriteString(lines)
			}
		}
	}
	return script.String()
}

// outputPattern lets numbers differ, as they do between processors, and with them the widths of columns.
func outputPattern(shown string) string {
	pattern := regexp.MustCompile(`(\d|\\\.\d)+`).ReplaceAllLiteralString(regexp.QuoteMeta(shown), `[\d.]+`)
	return strings.ReplaceAll(strings.Join(strings.Fields(pattern), `\s+`), "'", "''") + `\s*\z`
}

func withFixtures(t *testing.T, page, script string) []byte {
	archive := txtar.Parse([]byte(readText(t, "testdata/manual/common.txtar")))
	own := txtar.Parse([]byte(readText(t, "testdata/manual/"+page+".txtar")))
	archive.Comment = slices.Concat(own.Comment, []byte(script))
	archive.Files = append(archive.Files, own.Files...)
	return txtar.Format(archive)
}
