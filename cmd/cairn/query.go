package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/query"
)

// A queryRunner runs one query and prints its rows.
type queryRunner func(ctx context.Context, text string, params query.Params) error

func (a *app) queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query DB [QUERY]",
		Short: "Run a read-only Cypher query, or a shell for them",
		Long: `Run a read-only Cypher query. Without one, read queries that end in ";" from standard input: at a terminal,
that is a shell with history.`,
		Example: `  cairn query shop.db 'MATCH (u:User)-[:BOUGHT]->(b) RETURN b.title, count(u) AS buyers ORDER BY buyers DESC LIMIT 5'
  cairn query shop.db 'MATCH ({id: $me})--(b) RETURN b' --param me=ana --format json
  cairn query shop.db < report.cypher
  cairn query shop.db`,
		Args: takesDatabase(1),
	}
	pairs := cmd.Flags().StringArray("param", nil, "`NAME=VALUE` for $NAME; the value is JSON, or else text")
	out := cmd.Flags().String("out", "", "write to this `file`: .csv, .json or .txt, optionally .gz")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params, err := parseParams(*pairs)
		if err != nil {
			return err
		} else if *out != "" && len(args) == 1 {
			return errors.New("--out goes with a query")
		}
		return a.withQueries(args[0], *out, func(run queryRunner) error {
			if len(args) == 1 {
				return a.shell(cmd.Context(), os.Stdin, run, params)
			}
			return pointAt(args[1], run(cmd.Context(), args[1], params))
		})
	}
	return cmd
}

// withQueries opens the database for the length of use.
func (a *app) withQueries(path, out string, use func(queryRunner) error) error {
	return a.use(path, toRead, func(db database) error {
		return use(func(ctx context.Context, text string, params query.Params) error {
			result, err := db.Query(ctx, service.Query{Text: text, Params: service.Props(params), MemoryBytes: int64(a.memory) / 4})
			if err != nil {
				return err
			}
			for _, doubt := range result.Notes {
				a.say("note: %s", printable(doubt))
			}
			return a.output(out, func(w io.Writer, format string) error { return writeResult(w, format, result.Columns, result.Rows) })
		})
	})
}
