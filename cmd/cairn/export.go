package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/kv/graphio"
)

func (a *app) exportCommand() *cobra.Command {
	var options graphio.ExportOptions
	var out string
	cmd := &cobra.Command{
		Use:   "export DB --out F",
		Short: "Write vectors, a property or the whole graph to files",
		Long: `Write vectors, a property or the whole graph to files. The extension picks the format; add .gz to compress.

  vectors      .emb (word2vec text), .npy with F.ids.txt, .tsv with F.metadata.tsv (TensorBoard), .csv, .parquet
  a property   .csv, .parquet
  the graph    .graphml, .jsonl; with --graph, .csv or .parquet as F.nodes.csv and F.edges.csv`,
		Example: `  cairn export shop.db --out vectors.npy
  cairn export shop.db --property price --out prices.csv
  cairn export shop.db --graph --out shop.parquet`,
		Args: takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if out == "" {
				return errors.New("name the file to write with --out")
			}
			options.Progress = a.progress()
			return a.view(args[0], func(s *cairn.Snapshot) error {
				report, err := graphio.Export(cmd.Context(), s.Snapshot, out, options)
				if err != nil {
					return err
				}
				return a.printExport(report)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "the `file` to write")
	flags.StringVar(&options.Property, "property", "", "the node `property` to write (default "+graphio.DefaultVectors+")")
	flags.BoolVar(&options.Graph, "graph", false, "write all nodes, edges and hyperedges")
	flags.BoolVar(&options.Neo4j, "neo4j", false, "write the graph as CSV for neo4j-admin")
	return cmd
}

func (a *app) printExport(report graphio.ExportReport) error {
	for _, note := range report.Notes {
		a.say("%s", printable(note))
	}
	return a.printRecord(report, []string{"file", "rows"}, func(add addRow) (err error) {
		for _, file := range report.Files {
			err = errors.Join(err, add(file.Path, file.Rows))
		}
		return err
	})
}
