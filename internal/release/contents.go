package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// commonFiles are those of every archive.
func commonFiles() (files []file, err error) {
	tracked, err := exec.Command("git", "ls-files", "LICENSE", "README.md", "docs").Output()
	if err != nil {
		return nil, fmt.Errorf("git ls-files: %w", err)
	}
	for _, name := range lines(tracked) {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o644, data})
	}
	for _, shell := range [][2]string{{"bash", "cairn.bash"}, {"zsh", "_cairn"}, {"fish", "cairn.fish"}, {"powershell", "cairn.ps1"}} {
		script, err := runGo(thisMachine, "run", "-trimpath", command, "completion", shell[0])
		if err != nil {
			return nil, err
		}
		files = append(files, file{"completions/" + shell[1], 0o644, script})
	}
	return files, nil
}

// thirdPartyLicenses gathers the licences of Go and of the modules in a binary, which ask to be passed on with it.
func thirdPartyLicenses(target string) (text []byte, err error) {
	const module = `{{if .Standard}}Go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}`
	listed, err := runGo(target, "list", "-deps", "-f", module, command)
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Compact(slices.Sorted(slices.Values(lines(listed)))) {
		name, folder, _ := strings.Cut(line, " ")
		licenses, err := licensesIn(folder)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		text = fmt.Appendf(text, "==== %s ====\n\n%s", name, licenses)
	}
	return text, nil
}

var licenseName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents)`)

func licensesIn(folder string) (text []byte, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); licenseName.MatchString(entry.Name()) && filepath.Ext(path) != ".go" {
			read := os.ReadFile
			if entry.IsDir() {
				read = readAll
			}
			license, err := read(path)
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "%s\n\n", license)
		}
	}
	if text == nil {
		return nil, fmt.Errorf("no licence in %s", folder)
	}
	return text, nil
}

// readAll joins the files of a folder.
func readAll(folder string) (text []byte, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		text = append(text, data...)
	}
	return text, err
}

func lines(output []byte) []string {
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' || r == '\r' })
}
