package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cairn/cairn/internal/kuzu"
)

// kuzuChild is the argument with which this command runs Kuzu under a process of its own, to learn its peak memory.
const kuzuChild = "copy-into-kuzu"

// copied is what that process prints.
type copied struct {
	Version string
	Seconds float64
	Stored  counts
}

func raceImport(t *track) error {
	stored, cost, err := t.load()
	self, otherErr := os.Executable()
	if err := cmp.Or(err, otherErr); err != nil {
		return err
	}
	var peer copied
	peerCost, err := t.run(&peer, self, kuzuChild, t.nodes, t.edges)
	if err != nil {
		return err
	}
	peerCost.Seconds = peer.Seconds
	printRace("Importing CSV", side{Cost: cost, Quality: stored.String()}, side{"Kuzu " + peer.Version, peerCost, peer.Stored.String()})
	return nil
}

// copyIntoKuzu times the two COPY statements, after which the data is on disk.
func copyIntoKuzu(ctx context.Context, folder, nodes, edges string) (err error) {
	db, err := kuzu.Open(ctx, filepath.Join(folder, "db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	nodeColumns, err := declare(db, nodes, 1)
	edgeColumns, otherErr := declare(db, edges, 2)
	if err := cmp.Or(err, otherErr); err != nil {
		return err
	}
	err = db.RunAll("CALL threads = "+os.Getenv(threadsVariable),
		"CREATE NODE TABLE Node(id STRING PRIMARY KEY"+nodeColumns+")", "CREATE REL TABLE Edge(FROM Node TO Node"+edgeColumns+")")
	if err != nil {
		return err
	}
	start := time.Now()
	if err := db.RunAll(fmt.Sprintf("COPY Node FROM %q (header=true)", nodes), fmt.Sprintf("COPY Edge FROM %q (header=true)", edges)); err != nil {
		return err
	}
	seconds := time.Since(start).Seconds()
	rows, _, err := db.Run("CALL db_version() WITH version MATCH (n) WITH version, count(n) AS nodes MATCH ()-[e]->() RETURN version, nodes, count(e)", nil)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(copied{rows[0][0].(string), seconds, counts{int(rows[0][1].(float64)), int(rows[0][2].(float64))}})
}

// declare returns the declarations of a file's columns after the first few, which hold ids. All are strings.
func declare(db *kuzu.DB, path string, ids int) (declarations string, err error) {
	rows, _, err := db.Run(fmt.Sprintf("LOAD FROM %q (header=true) RETURN * LIMIT 1", path), nil)
	if err != nil || len(rows) == 0 {
		return "", cmp.Or(err, fmt.Errorf("%s has no rows", path))
	}
	for column := ids; column < len(rows[0]); column++ {
		declarations += fmt.Sprintf(", column%d STRING", column)
	}
	return declarations, nil
}
