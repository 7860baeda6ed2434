package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/query/server"
)

const defaultAddress = "127.0.0.1:7438"

type serveFlags struct {
	server.Options
	listen, cert, key string
	create            bool
}

func (a *app) serveCommand() *cobra.Command {
	f := serveFlags{Options: server.Options{Limits: server.DefaultLimits()}}
	cmd := &cobra.Command{
		Use:   "serve DB",
		Short: "Serve the database over HTTP, with an explorer for the browser",
		Long: `Serve the database as JSON over HTTP, with an explorer for the browser. Other commands then take its URL for DB.

By default only this machine can connect. Any other address needs a token, which server and clients read from
` + tokenVariable + `, or from the file that ` + tokenFileVariable + ` names. Jobs leave one core to searches unless --threads says otherwise.`,
		Example: `  cairn serve shop.db
  cairn similar http://127.0.0.1:7438 dune
  CAIRN_TOKEN_FILE=token.txt cairn serve shop.db --listen :7438 --allow-host graph.example.com`,
		Args: takesDatabase(0),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if f.Token, err = readToken(); err != nil {
				return err
			}
			if err := f.checkAddress(); err != nil {
				return err
			}
			if !cmd.Flags().Changed("threads") {
				a.threads = max(1, a.threads-1)
			}
			return a.withDB(args[0], cairn.Options{ReadOnly: f.ReadOnly, MustExist: !f.create}, func(db *cairn.DB) error {
				return a.serve(cmd.Context(), db, args[0], f)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", defaultAddress, "the `host:port` to listen on; port 0 picks a free one")
	flags.StringArrayVar(&f.Hosts, "allow-host", nil, "a `name` by which clients reach the server; repeatable")
	flags.StringVar(&f.cert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `file`")
	flags.StringVar(&f.key, "tls-key", "", "the PEM `file` with the certificate's key")
	flags.BoolVar(&f.ReadOnly, "read-only", false, "refuse every change")
	flags.BoolVar(&f.create, "create", false, "start an empty database if there is none")
	flags.DurationVar(&f.Limits.Timeout, "timeout", f.Limits.Timeout, "the longest that a search or query may take")
	flags.IntVar(&f.Limits.K, "max-k", f.Limits.K, "the most hits of one search")
	flags.IntVar(&f.Limits.Rows, "max-rows", f.Limits.Rows, "the most rows of one answer")
	flags.Var((*byteSize)(&f.Limits.ResultBytes), "max-result", "the largest answer")
	flags.Var((*byteSize)(&f.Limits.QueryBytes), "max-query-memory", "the most memory that one query may work in")
	flags.Var((*byteSize)(&f.Limits.BodyBytes), "max-body", "the largest JSON request")
	flags.Var((*byteSize)(&f.Limits.UploadBytes), "max-upload", "the most that the files of one import may hold")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsMutuallyExclusive("read-only", "create")
	return cmd
}

func (f serveFlags) checkAddress() error {
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return fmt.Errorf("--listen %s: write it as host:port, such as %s", f.listen, defaultAddress)
	}
	if err := f.CheckAddress(f.listen); err != nil {
		return fmt.Errorf("%w; %s", err, tokenHint)
	}
	return nil
}

// serve serves the database that is open at path until ctx ends.
func (a *app) serve(ctx context.Context, db *cairn.DB, path string, f serveFlags) error {
	handler, err := server.New(db, &f.Options)
	if err != nil {
		return err
	}
	if err := db.Warm(ctx); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil { // All else can still be served.
		a.say("Note: an index cannot be read: %v", err)
	}
	listener, url, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer leaveNote(path, url)()
	a.say("Serving %s at %s, where a browser finds the explorer. Ctrl-C stops it.", path, url)
	if reachable := new(server.Options).CheckAddress(f.listen) != nil; reachable && f.cert == "" {
		a.say("Note: without --tls-cert or a proxy that has one, the token and the data cross the network unencrypted")
	}
	return handler.Serve(ctx, listener)
}

// open starts to listen, and returns the URL for clients on this machine.
func (f serveFlags) open(ctx context.Context) (_ net.Listener, url string, err error) {
	var certificate tls.Certificate
	if f.cert != "" {
		if certificate, err = tls.LoadX509KeyPair(f.cert, f.key); err != nil {
			return nil, "", fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if f.cert == "" {
		return listener, "http://" + address.String(), nil
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), "https://" + address.String(), nil
}

// The token is never a flag, since other users of a machine can read command lines.
const (
	tokenVariable     = "CAIRN_TOKEN"
	tokenFileVariable = "CAIRN_TOKEN_FILE"
	tokenHint         = "put it in " + tokenVariable + ", or in a file that " + tokenFileVariable + " names"
)

func readToken() (string, error) {
	path := os.Getenv(tokenFileVariable)
	if path == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), nil
	}
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(string(text))
	if token == "" {
		return "", fmt.Errorf("%s: %w", tokenFileVariable, cmp.Or(err, errors.New(path+" is empty")))
	}
	return token, nil
}
