// Package client does over HTTP what [service.Local] does on an open database.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv"
)

// A Client talks to one server.
type Client struct {
	base, token string
	http        *http.Client
}

// IsURL tells the address of a server from the path of a folder.
func IsURL(name string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(name), "://")
	return found && (scheme == "http" || scheme == "https")
}

// New returns a client of the server at address, which may end in the prefix that it is mounted under. token may be empty.
func New(address, token string) (*Client, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || strings.ContainsAny(address, "?#") {
		return nil, errors.New("write a server's URL as http://host:port, with nothing more but a path") // What more it has may be secret.
	}
	// A redirect would take the token and the data to a server that the user has not named.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{strings.TrimRight(address, "/"), token, &http.Client{CheckRedirect: stay}}, nil
}

// send passes the body of a successful answer to read.
func (c *Client) send(ctx context.Context, method, path string, header http.Header, body io.Reader, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, c.base+"/v1/"+path, body)
	if err != nil {
		return err
	}
	if header != nil {
		request.Header = header
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("no answer from %s: %w", c.base, errors.Unwrap(err)))
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	if response.StatusCode/100 == 2 {
		return read(response.Body)
	}
	failure := &service.Error{}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(failure) != nil || failure.Code == "" {
		return fmt.Errorf("%s answered %d %s, and not as Cairn does", c.base, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return failure
}

func (c *Client) into(answer any) func(io.Reader) error {
	return func(r io.Reader) error {
		body, err := io.ReadAll(r)
		if err == nil {
			err = json.Unmarshal(body, answer)
		}
		if err != nil {
			return fmt.Errorf("cannot read the answer from %s: %w", c.base, err)
		}
		return nil
	}
}

// call sends a request as JSON, or without a body if it is nil.
func call[Out any](ctx context.Context, c *Client, method, path string, request any) (answer Out, err error) {
	if request == nil {
		err = c.send(ctx, method, path, nil, nil, c.into(&answer))
		return answer, err
	}
	body, err := json.Marshal(request)
	if err == nil {
		err = c.send(ctx, method, path, http.Header{"Content-Type": {"application/json"}}, bytes.NewReader(body), c.into(&answer))
	}
	return answer, err
}

// Stats is [service.Local.Stats].
func (c *Client) Stats(ctx context.Context) (kv.Stats, error) {
	return call[kv.Stats](ctx, c, http.MethodGet, "stats", nil)
}

// Overview is [service.Local.Overview].
func (c *Client) Overview(ctx context.Context) (cairn.Overview, error) {
	return call[cairn.Overview](ctx, c, http.MethodGet, "overview", nil)
}

// WriteBackup is [service.Local.WriteBackup]. The stream does not tell its size, so there is no progress to report.
func (c *Client) WriteBackup(ctx context.Context, w io.Writer, _ progress.Func) error {
	return c.send(ctx, http.MethodGet, "backup", nil, nil, func(r io.Reader) error {
		if _, err := io.Copy(w, r); err != nil {
			return fmt.Errorf("the backup from %s broke off: %w", c.base, err)
		}
		return nil
	})
}

// Backup is [service.Local.Backup].
func (c *Client) Backup(ctx context.Context, folder string, _ progress.Func) error {
	return c.send(ctx, http.MethodGet, "backup", nil, nil, func(r io.Reader) error { return kv.Restore(ctx, folder, r, nil) })
}
