// Command recommender is a book shop's HTTP service, to start an application from. It recommends while it takes orders,
// and retrains in the background. docs/tutorial.md walks through it.
//
//	recommender [-listen 127.0.0.1:8080] [-retrain 1h] shop.db
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the `host:port` to listen on")
	interval := flag.Duration("retrain", time.Hour, "the time between trainings")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: recommender [-listen host:port] [-retrain 1h] DB")
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, flag.Arg(0), listener, *interval)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run serves until ctx ends. The database closes last, when requests and training have returned.
func run(ctx context.Context, folder string, listener net.Listener, interval time.Duration) (err error) {
	db, err := cairn.Open(folder, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.Warm(ctx); err != nil {
		return err
	}
	shop := Shop{db}
	server := &http.Server{Handler: routes(shop), ReadTimeout: 10 * time.Second}
	log.Printf("Serving %s at http://%s", folder, listener.Addr())

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		retrain(ctx, shop, interval)
		grace, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		return server.Shutdown(grace)
	})
	return group.Wait()
}

// retrain trains after each interval, until ctx ends.
func retrain(ctx context.Context, shop Shop, interval time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		if err := shop.Train(ctx); err != nil && ctx.Err() == nil {
			log.Print("training: ", err) // The old vectors go on serving.
		}
	}
}
