package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// This file stands in for as much of a shell and of curl as the manual uses, so that its tests need only Go.

var (
	shellCommand = regexp.MustCompile(`(?m)^((?:'[^']*'|[^'#\n])+)(?:#.*)?$`)
	// plainCommand has nothing that a shell and testscript would read differently, but for a last redirection.
	plainCommand = regexp.MustCompile(`^((?:cairn|curl|recommender)(?:'[^']*'|[\w ./:=,@-])*?)(?: ([<>]) ([\w.]+))?$`)
	shownAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)
)

// shellCommands returns each command of a block on one line, without its comment.
func shellCommands(text string) (commands []string) {
	for _, match := range shellCommand.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		commands = append(commands, strings.TrimSpace(strings.ReplaceAll(match[1], "\n", " ")))
	}
	return commands
}

// scriptLines turns a command into testscript's language. Servers take a free port, and $ADDRESS is the last one's.
func scriptLines(command string) (string, error) {
	match := plainCommand.FindStringSubmatch(command)
	if match == nil {
		return "", fmt.Errorf("the test cannot run this; simplify it, or add it to exemptCommands: %s", command)
	}
	command, redirection, file := match[1], match[2], match[3]
	if at := shownAddress.FindStringIndex(command); at != nil {
		quote := strings.Repeat("'", strings.Count(command[:at[0]], "'")%2)
		command = command[:at[0]] + quote + "${ADDRESS}" + quote + command[at[1]:]
	}
	// A search for a property or label that does not exist succeeds, with a note.
	const noSlips = "\n! stderr 'database has no|never match'\n"
	switch program, args, _ := strings.Cut(command, " "); {
	case program == "curl":
		return command + "\n", nil
	case program == "recommender":
		return "start $PROGRAMS/recommender -listen 127.0.0.1:0 " + args + "\n", nil
	case strings.HasPrefix(args, "serve "):
		return "start " + command + " --listen 127.0.0.1:0\n", nil
	case strings.HasSuffix(args, " --serve"):
		return "start " + command + "\n", nil
	case redirection == "<":
		return "stdin " + file + "\nexec " + command + noSlips, nil
	case redirection == ">":
		return "exec " + command + noSlips + "cp stdout " + file + "\n", nil
	}
	return "exec " + command + noSlips, nil
}

// startProgram runs a server until the script ends, and sets $ADDRESS to the one that it announces.
func startProgram(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command(args[0], args[1:]...)
	temp := ts.MkAbs(".tmp")
	cmd.Dir, cmd.Env = ts.MkAbs("."), append(os.Environ(), "TMPDIR="+temp, "TMP="+temp, tokenVariable+"=", tokenFileVariable+"=")
	stderr, err := cmd.StderrPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	ts.Defer(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		ts.Logf("%s", lines.Text())
		if address := shownAddress.FindString(lines.Text()); address != "" {
			ts.Setenv("ADDRESS", address)
			return
		}
	}
	ts.Fatalf("it ended without serving")
}

// curl takes a URL, and then -d DATA or any number of -F NAME=VALUE and -F NAME=@FILE. It fails if the request does.
func curl(ts *testscript.TestScript, _ bool, args []string) {
	if !strings.HasPrefix(args[0], ts.Getenv("ADDRESS")+"/") {
		ts.Fatalf("%s is not on the page's server", args[0])
	}
	var body bytes.Buffer
	method, contentType := http.MethodPost, "application/x-www-form-urlencoded"
	switch {
	case len(args) == 1:
		method = http.MethodGet
	case len(args) == 3 && args[1] == "-d":
		body.WriteString(args[2])
	default:
		contentType = writeForm(ts, &body, args[1:])
	}
	request, err := http.NewRequest(method, "http://"+args[0], &body)
	ts.Check(err)
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer func() { ts.Check(response.Body.Close()) }()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
	if response.StatusCode >= http.StatusMultipleChoices {
		ts.Fatalf("%s", response.Status)
	}
}

func writeForm(ts *testscript.TestScript, body io.Writer, args []string) (contentType string) {
	form := multipart.NewWriter(body)
	for ; len(args) > 0; args = args[2:] {
		if len(args) < 2 || args[0] != "-F" {
			ts.Fatalf("this curl does not know %s", args[0])
		}
		name, value, _ := strings.Cut(args[1], "=")
		file, isFile := strings.CutPrefix(value, "@")
		if !isFile {
			ts.Check(form.WriteField(name, value))
			continue
		}
		part, err := form.CreateFormFile(name, file)
		ts.Check(err)
		_, err = io.WriteString(part, ts.ReadFile(file))
		ts.Check(err)
	}
	ts.Check(form.Close())
	return form.FormDataContentType()
}
