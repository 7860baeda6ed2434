// Command stdlib writes the import graph of Go's standard library, which "cairn demo" uses, to the file it is given.
package main

import (
	"log"
	"os"
	"os/exec"
)

// Every import of a real package is a row. "C" is not one.
const rows = `{{range .Imports}}{{if ne . "C"}}{{$.ImportPath}},{{.}}{{"\n"}}{{end}}{{end}}`

func main() {
	list := exec.Command("go", "list", "-f", rows, "std")
	list.Env, list.Stderr = append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0"), os.Stderr
	edges, err := list.Output()
	if err == nil {
		err = os.WriteFile(os.Args[1], append([]byte("src,dst\n"), edges...), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
