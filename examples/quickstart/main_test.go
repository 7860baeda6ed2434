package main

import (
	"os"
	"testing"

	"github.com/cairn/cairn/internal/testgraph"
)

func TestItPrintsWhatItsCommentSays(t *testing.T) {
	t.Chdir(t.TempDir())
	output, err := os.Create("output")
	testgraph.Must(t, err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = output
	main()
	testgraph.Must(t, output.Close())
	printed, err := os.ReadFile("output")
	testgraph.Must(t, err)
	testgraph.Equal(t, "output", string(printed), "ubik <nil>\n")
}
