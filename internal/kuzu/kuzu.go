// Package kuzu runs statements in Kuzu, through its package for Node.js, for the tests and benchmarks that compare
// with it.
package kuzu

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Variable is the environment variable that names the folder of the npm package kuzu.
const Variable = "CAIRN_KUZU"

//go:embed driver.cjs
var driver string

// A DB is a process that has a database open.
type DB struct {
	process  *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

// Open opens or creates the database at path.
func Open(ctx context.Context, path string) (*DB, error) {
	if os.Getenv(Variable) == "" {
		return nil, fmt.Errorf("run npm install kuzu@0.11.3, and set %s to the folder node_modules/kuzu", Variable)
	}
	folder, err := filepath.Abs(os.Getenv(Variable))
	if err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, "node", "--eval", driver, "driver", folder, path)
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	answers, otherErr := process.StdoutPipe()
	if err := cmp.Or(err, otherErr); err != nil {
		return nil, err
	}
	return &DB{process, requests, json.NewDecoder(answers)}, process.Start()
}

// Run returns the rows of a statement as JSON decodes them, and how long it took within Node.js to run it and to read
// them. With params that are not nil, the statement is prepared once, which is not timed.
func (db *DB) Run(statement string, params map[string]any) ([][]any, time.Duration, error) {
	var answer struct {
		Rows         [][]any
		Milliseconds float64
		Error        string
	}
	err := json.NewEncoder(db.requests).Encode(map[string]any{"statement": statement, "params": params})
	if err == nil {
		err = db.answers.Decode(&answer)
	}
	if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("in Kuzu, %s: %w", statement, err)
	}
	return answer.Rows, time.Duration(answer.Milliseconds * float64(time.Millisecond)), nil
}

// RunAll runs statements until one fails.
func (db *DB) RunAll(statements ...string) (err error) {
	for i := 0; i < len(statements) && err == nil; i++ {
		_, _, err = db.Run(statements[i], nil)
	}
	return err
}

// Close ends the process.
func (db *DB) Close() error { return errors.Join(db.requests.Close(), db.process.Wait()) }
