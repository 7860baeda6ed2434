package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/testgraph"
)

// A browserTab drives the page as a user would, and notes every request and every complaint of the browser's.
type browserTab struct {
	tb  testing.TB
	ctx context.Context

	mu                   sync.Mutex
	requests, complaints []string
}

func openBrowser(tb testing.TB) *browserTab {
	tb.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.ExecPath(findBrowser(tb)), chromedp.StartTimeout(2*time.Minute), chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium has no sandbox for root, and will not start unless told so.
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tb.Context()), 5*time.Minute)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	tb.Cleanup(cancel)
	tab := &browserTab{tb: tb}
	tab.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(tab.note))
	tb.Cleanup(cancel)
	return tab
}

func findBrowser(tb testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	tb.Skip("no Chromium on PATH")
	return ""
}

func (b *browserTab) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *log.EventEntryAdded:
		if e.Entry.Source != "network" && e.Entry.Level == "error" { // The network's are refusals that the page shows.
			b.complaints = append(b.complaints, e.Entry.Text)
		}
	}
}

// visit mounts a handler under a prefix and runs use as a subtest on its page, which must keep within that prefix.
func (b *browserTab) visit(t *testing.T, name string, db *cairn.DB, options *Options, fragment string, use func(*testing.T)) {
	passed := t.Run(name, func(t *testing.T) {
		b.tb = t
		url := mountExplorer(t, db, options)
		b.do(chromedp.Navigate(url + fragment))
		use(t)
		b.do(chromedp.Navigate("about:blank"))
		b.mu.Lock()
		defer b.mu.Unlock()
		requests, complaints := b.requests, b.complaints
		b.requests, b.complaints = nil, nil
		testgraph.Equal(t, "complaints", complaints, nil)
		testgraph.Equal(t, "requests were noted", len(requests) > 10, true)
		for _, request := range requests {
			if !strings.HasPrefix(request, url) || strings.HasSuffix(request, "/injected.png") {
				t.Errorf("the page asked for %s", request)
			}
		}
	})
	if b.tb = t; !passed {
		t.FailNow() // The tab is in no known state.
	}
}

func mountExplorer(tb testing.TB, db *cairn.DB, options *Options) (url string) {
	handler, err := New(db, options)
	testgraph.Must(tb, err)
	server := httptest.NewServer(http.StripPrefix("/tools/graph", handler))
	tb.Cleanup(server.Close)
	tb.Cleanup(handler.Close)
	return server.URL + "/tools/graph"
}

func (b *browserTab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.tb.Helper()
	testgraph.Must(b.tb, chromedp.Do(b.ctx, steps...))
}

func (b *browserTab) press(keys string) {
	b.tb.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// shortcut presses a key that types nothing. KeyEvent would type it even if the page forbids that.
func (b *browserTab) shortcut(key string) {
	b.tb.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key})
	testgraph.Must(b.tb, err)
}

func (b *browserTab) click(selector string) {
	b.tb.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// eval returns the value of a script's expression as text.
func (b *browserTab) eval(expression string) string {
	b.tb.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	testgraph.Must(b.tb, err)
	return text
}

// await waits until the value of an expression is as wanted, and returns it.
func (b *browserTab) await(expression string, wanted func(string) bool) string {
	b.tb.Helper()
	for start := time.Now(); ; time.Sleep(30 * time.Millisecond) {
		if got := b.eval(expression); wanted(got) {
			return got
		} else if time.Since(start) > time.Minute {
			b.tb.Fatalf("%s is still %q", expression, got)
		}
	}
}

// see waits until the visible elements of a selector have the given text, with "|" between one and the next.
func (b *browserTab) see(selector, text string) {
	b.tb.Helper()
	const texts = `[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility({visibilityProperty: true})).map((e) => e.textContent).join("|")`
	b.await(fmt.Sprintf(texts, selector), func(got string) bool { return strings.Contains(got, text) })
}
