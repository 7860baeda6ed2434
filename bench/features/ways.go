package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/bench/internal/rig"
)

const (
	database = "db"
	// A quick feature is timed so many times. Processes are slower to start than calls are to make.
	quickCalls, quickProcesses = 200, 5
)

// A site is where one feature is measured through one interface, always in new processes.
type site struct {
	ctx            context.Context
	binary, folder string
	graph          rig.Graph
	number         int // of the feature
}

func (s site) command(program string, args ...string) *exec.Cmd {
	process := exec.CommandContext(s.ctx, program, append(args, "--threads="+strconv.Itoa(*threads))...)
	process.Dir = s.folder
	return process
}

// mean returns the seconds of a call. A quick feature is called once untimed, and then several times.
func (f feature) mean(times int, call func(i int) error) (seconds float64, err error) {
	if f.quick {
		err = call(times)
	} else {
		times = 1
	}
	start := time.Now()
	for i := 0; i < times && err == nil; i++ {
		err = call(i)
	}
	return time.Since(start).Seconds() / float64(times), err
}

func (s site) throughGo(feature) (rig.Cost, error) {
	self, err := os.Executable()
	if err != nil {
		return rig.Cost{}, err
	}
	out, cost, err := rig.Run(s.command(self, fmt.Sprint("-child=", s.number), fmt.Sprint("-edges=", int(s.graph)), fmt.Sprint("-walks=", *walks)))
	if err == nil {
		cost.Seconds, err = strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	}
	return cost, err
}

// callLibrary is the process that throughGo starts. It prints the seconds.
func callLibrary(ctx context.Context, f feature) error {
	start := time.Now()
	db, err := cairn.Open(database, &cairn.Options{Threads: *threads})
	if err != nil {
		return err
	}
	seconds, err := f.mean(quickCalls, func(i int) error { return f.library(ctx, db, i) })
	if f.opening {
		seconds = time.Since(start).Seconds()
	}
	fmt.Println(seconds)
	return errors.Join(err, db.Close())
}

func (s site) throughCLI(f feature) (cost rig.Cost, err error) {
	if f.command == nil {
		return cost, nil
	}
	var peak float64
	seconds, err := f.mean(quickProcesses, func(i int) error {
		args := f.command(i)
		_, one, err := rig.Run(s.command(s.binary, append([]string{args[0], database}, args[1:]...)...))
		peak = max(peak, one.PeakMiB)
		return err
	})
	return rig.Cost{Seconds: seconds, PeakMiB: peak}, err
}

func (s site) throughHTTP(f feature) (rig.Cost, error) {
	if f.request == nil {
		return rig.Cost{}, nil
	}
	start := time.Now()
	server, err := startServer(s)
	if err != nil {
		return rig.Cost{}, err
	}
	seconds, err := f.mean(quickCalls, func(i int) error { return server.send(f.request(i)) })
	if f.opening {
		seconds = time.Since(start).Seconds()
	}
	peak, stopErr := server.Stop()
	return rig.Cost{Seconds: seconds, PeakMiB: peak}, cmp.Or(err, stopErr)
}
