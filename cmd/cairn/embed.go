package main

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client"
	"github.com/cairn/cairn/internal/service"
)

func (a *app) embedCommand() *cobra.Command {
	var request service.Embedding
	var method *methodFlags
	cmd := &cobra.Command{
		Use:   "embed DB",
		Short: "Train a vector for each node, and store it as a property",
		Long: `Train a vector for each node, and store it as a property.

Embedding a property again reuses the method and settings that it was made with, except those that you give.
The old vectors stay until the new ones are complete. One seed gives the same vectors on any number of threads.`,
		Example: `  cairn embed shop.db
  cairn embed shop.db --update
  cairn embed shop.db --method node2vec --q 0.5 --type BOUGHT --property taste`,
		Args: takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			method.describe(&request)
			err := a.use(args[0], toChange, func(db database) error {
				done, err := db.Embed(cmd.Context(), request, a.progress())
				if err != nil {
					return err
				}
				return a.printEmbedded(request, done)
			})
			if errors.Is(err, context.Canceled) && (request.Update || request.Refresh) {
				return errors.New("interrupted; the nodes that were placed so far keep their vectors")
			}
			return adviseMemory(err, client.IsURL(args[0]))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Property, "property", "embedding", "the vector property to write")
	flags.BoolVar(&request.Update, "update", false, "give a vector to each node that lacks one, from the stored model; train nothing")
	flags.BoolVar(&request.Refresh, "refresh", false, "as --update, and renew the vectors of nodes whose edges changed")
	flags.BoolVar(&request.DryRun, "dry-run", false, "estimate memory and disk, and change nothing")
	method = addMethodFlags(flags, false)
	flags.BoolVar(&request.Fresh, "fresh", false, "do not align the new vectors with the old")
	flags.BoolVar(&request.Replace, "replace", false, "disregard how the property was made before; another method needs this")
	flags.BoolVar(&request.NoIndex, "no-index", false, "store the vectors for exact search only")
	return cmd
}

// describe puts the flags that were given into a request.
func (m *methodFlags) describe(request *service.Embedding) {
	if m.flags.Changed("method") {
		request.Method = m.name
	}
	request.Settings, request.Labels, request.Types = m.settings, m.selection.Labels, m.selection.Types
	request.Seed = ifGiven(m.flags, "seed", m.seed)
	request.Direction = ifGiven(m.flags, "direction", m.selection.Direction)
	request.Weight = ifGiven(m.flags, "weight", m.selection.Weight)
}

func (a *app) printEmbedded(request service.Embedding, done service.Embedded) error {
	for _, feature := range done.Features {
		a.say("Read %s as %s, in %d columns", printable(feature.Property), feature.Kind, feature.Columns)
	}
	for _, note := range done.Notes {
		a.say("Note: %s", printable(note))
	}
	if done.Resumed {
		a.say("Resumed from a checkpoint")
	}
	if needs := done.Needs; needs != nil && needs.Budget < needs.Memory && !request.DryRun {
		a.say("Worked from disk, to stay within the memory; it is faster with --memory %s", memoryFor(needs.Memory))
	}
	if len(done.Skipped) > 0 && done.Updated {
		a.say("No vector until the next training for the nodes without an edge to one that has a vector: %s", sample(done.Skipped))
	} else if len(done.Skipped) > 0 {
		a.say("No vector for the nodes without an edge to follow: %s", sample(done.Skipped))
	}
	if request.DryRun {
		defer a.say("dry run: nothing was changed")
	}
	if needs := done.Needs; needs != nil && request.DryRun {
		return a.printRecord(done.Report, []string{"property", "method", "--memory for full speed", "least --memory", "disk"}, func(add addRow) error {
			return add(request.Property, done.Method, memoryFor(needs.Memory), memoryFor(needs.Least), new(byteSize(needs.Disk)).String())
		})
	}
	return a.printRecord(done.Report, []string{"property", "method", "embedded", "skipped", "seconds"}, func(add addRow) error {
		return add(request.Property, done.Method, done.Embedded, len(done.Skipped), done.Seconds)
	})
}

// sample lists the first few ids.
func sample(ids []string) string {
	const shown = 5
	var quoted []string
	for _, id := range ids[:min(shown, len(ids))] {
		quoted = append(quoted, strconv.Quote(id))
	}
	if len(ids) > shown {
		return strings.Join(quoted, ", ") + " and " + strconv.Itoa(len(ids)-shown) + " more (--format json lists all)"
	}
	return strings.Join(quoted, ", ")
}
