package main

import (
	"os"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
)

func TestTheReadmeShowsThisProgramAndItsOutput(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		testgraph.Must(t, err)
		return strings.Join(strings.Fields(string(text)), " ")
	}
	_, shown, _ := strings.Cut(read("../../README.md"), "```go ")
	shown, _, _ = strings.Cut(shown, "```")
	testgraph.Equal(t, "the README's code is in main.go", shown != "" && strings.Contains(read("main.go"), shown), true)

	t.Chdir(t.TempDir())
	output, err := os.Create("output")
	testgraph.Must(t, err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = output
	main()
	testgraph.Must(t, output.Close())
	testgraph.Equal(t, "output", read("output"), "ubik <nil>")
}
