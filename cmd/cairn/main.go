// Command cairn stores a graph, embeds its nodes, and says which are alike. Run "cairn help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the program at once, which is also safe.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

const interruptedStatus = 130

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	a := &app{ctx: ctx, stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case errors.Is(err, context.Canceled):
		a.say("cairn: interrupted; the database is as it was")
		return interruptedStatus
	case err != nil:
		a.say("cairn: %v", err)
		return 1
	}
	return 0
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "cairn",
		Short: "A graph database that can say which nodes are alike",
		Example: `  cairn demo
  cairn import shop.db --edges orders.csv
  cairn embed shop.db
  cairn similar shop.db dune`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.applyFlags() },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	a.addFlags(root.PersistentFlags())
	root.AddCommand(
		a.demoCommand(),
		a.importCommand(),
		a.exportCommand(),
		a.embedCommand(),
		a.similarCommand(),
		a.scoreCommand(),
		a.queryCommand(),
		a.serveCommand(),
		a.indexCommand(),
		a.walkCommand(),
		a.evalCommand(),
		a.plotCommand(),
		a.statsCommand(),
		a.checkCommand(),
		a.backupCommand(),
		a.restoreCommand(),
		a.eraseCommand(),
		a.versionCommand(),
	)
	return root
}

// takesDatabase checks that the arguments start with the database, and that at most more follow it.
func takesDatabase(more int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("name the database: %s", cmd.UseLine())
		case len(args)-1 > more:
			return fmt.Errorf("unexpected argument %q: %s", args[more+1], cmd.UseLine())
		}
		return nil
	}
}
