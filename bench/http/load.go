package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const connections = 32

// A load is requests at a rate, or if that is 0 as fast as they are answered. It writes and reads HTTP itself, since
// net/http's client would take as much of the machine as the server.
type load struct {
	request func(to []byte) []byte
	rate    int
}

// similar asks for the 10 nearest to a random node.
func similar(to []byte) []byte {
	body := `{"like":"` + strconv.Itoa(rand.IntN(*nodes)) + `","k":10}`
	to = append(to, "POST /v1/similar HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "...)
	return append(append(strconv.AppendInt(to, int64(len(body)), 10), "\r\n\r\n"...), body...)
}

func health(to []byte) []byte {
	return append(to, "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"...)
}

type result struct {
	latencies []time.Duration // ascending
	took      time.Duration
}

func (r result) millis(quantile float64) float64 {
	return r.latencies[int(quantile*float64(len(r.latencies)-1))].Seconds() * 1000
}

// run keeps up the load until while returns. At a fixed rate, a latency counts from when its request was due, so a
// stall counts against every request that it holds up.
func (l load) run(address string, while func() error) (result, error) {
	var stop atomic.Bool
	var tickets atomic.Int64
	var group sync.WaitGroup
	latencies, failures := make([][]time.Duration, connections), make([]error, connections)
	start := time.Now()
	due := func() time.Time {
		if l.rate == 0 {
			return time.Now()
		}
		return start.Add(time.Duration(tickets.Add(1)) * time.Second / time.Duration(l.rate))
	}
	for i := range connections {
		group.Go(func() { latencies[i], failures[i] = l.converse(address, due, &stop) })
	}
	err := while()
	stop.Store(true)
	group.Wait()
	all := slices.Concat(latencies...)
	if slices.Sort(all); len(all) == 0 {
		err = errors.Join(err, errors.New("no request was answered"))
	}
	return result{all, time.Since(start)}, errors.Join(err, errors.Join(failures...))
}

func (l load) converse(address string, due func() time.Time, stop *atomic.Bool) (latencies []time.Duration, err error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	answers := bufio.NewReader(conn)
	for request := []byte(nil); !stop.Load(); {
		request = l.request(request[:0])
		at := due()
		time.Sleep(time.Until(at))
		if _, err := conn.Write(request); err != nil {
			return nil, err
		}
		if err := skipAnswer(answers); err != nil {
			return nil, err
		}
		latencies = append(latencies, time.Since(at))
	}
	return latencies, nil
}

func skipAnswer(r *bufio.Reader) error {
	line, err := r.ReadSlice('\n')
	if err == nil && !bytes.HasPrefix(line, []byte("HTTP/1.1 200")) {
		return fmt.Errorf("the server answered %q", line)
	}
	size := 0
	for err == nil && len(line) > len("\r\n") {
		line, err = r.ReadSlice('\n')
		if digits, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			size, err = strconv.Atoi(string(bytes.TrimSpace(digits)))
		}
	}
	if err == nil {
		_, err = r.Discard(size)
	}
	return err
}
