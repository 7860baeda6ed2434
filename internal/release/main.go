// Command release builds the archives of a release from the checkout whose top folder it is run in. Each has a static
// binary, shell completions, the manual and the licences.
//
//	go run ./internal/release [-out dist] [linux/amd64 ...]
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

const command = "./cmd/cairn"

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "the `folder` for the archives")
	flag.Parse()
	targets := flag.Args()
	if len(targets) == 0 {
		targets = allTargets
	}
	if err := release(*out, targets); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(out string, targets []string) error {
	for _, target := range targets {
		if !slices.Contains(allTargets, target) {
			return fmt.Errorf("no target %q; there are %s", target, strings.Join(allTargets, ", "))
		}
	}
	common, err := commonFiles()
	if err != nil {
		return err
	}
	// Nothing is written until all is built, since a new file in the checkout would mark the next version as dirty.
	archives, sums := map[string][]byte{}, []byte(nil)
	for _, target := range targets {
		name, archive, err := archiveFor(target, common)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		archives[name], sums = archive, fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(out, name))
	}
	archives["SHA256SUMS"] = sums
	err = os.MkdirAll(out, 0o755)
	for name, data := range archives {
		err = errors.Join(err, os.WriteFile(filepath.Join(out, name), data, 0o644))
	}
	return err
}

func archiveFor(target string, common []file) (name string, archive []byte, err error) {
	binary, err := build(target)
	if err != nil {
		return "", nil, err
	}
	version, date, err := versionOf(binary)
	if err != nil {
		return "", nil, err
	}
	notices, err := thirdPartyLicenses(target)
	if err != nil {
		return "", nil, err
	}
	program, extension, pack := "cairn", ".tar.gz", packTar
	if strings.HasPrefix(target, "windows/") {
		program, extension, pack = "cairn.exe", ".zip", packZip
	}
	folder := fmt.Sprintf("cairn_%s_%s", version, strings.ReplaceAll(target, "/", "_"))
	archive, err = pack(folder, date, append([]file{{program, 0o755, binary}, {"THIRD_PARTY_LICENSES", 0o644, notices}}, common...))
	return folder + extension, archive, err
}

func build(target string) (binary []byte, err error) {
	scratch, err := os.MkdirTemp("", "cairn-release")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	path := filepath.Join(scratch, "cairn")
	if _, err := runGo(target, "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", path, command); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// versionOf returns what "cairn version" will print, and the time of the commit.
func versionOf(binary []byte) (string, time.Time, error) {
	info, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil {
		return "", time.Time{}, err
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			date, err := time.Parse(time.RFC3339, setting.Value)
			return info.Main.Version, date, err
		}
	}
	return "", time.Time{}, errors.New("the build has no version: run this in a clone of the repository, since Go finds none in a linked worktree")
}

// runGo fixes the settings that would make a binary depend on the machine that built it.
func runGo(target string, args ...string) ([]byte, error) {
	system, architecture, _ := strings.Cut(target, "/")
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture, "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return output, nil
}

const thisMachine = runtime.GOOS + "/" + runtime.GOARCH
