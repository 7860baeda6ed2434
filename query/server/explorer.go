package server

import (
	"context"
	"embed"
	"encoding/json"
	"net/http"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/service"
)

//go:embed explorer/*.html explorer/*.css explorer/*.js explorer/*.svg
var explorerFiles embed.FS

// explorerPolicy lets the page load and ask only what this server has. Trusted types with no policy make the browser
// refuse any string that a script would turn into markup.
const explorerPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// addExplorer adds the page, which holds no data, and the endpoints that only it uses. They are no part of the API.
func (h *Handler) addExplorer() {
	h.public("GET /{$}", http.HandlerFunc(serveExplorerFile))
	h.public("GET /explorer/{file}", http.HandlerFunc(serveExplorerFile))
	explorerRoute(h, "overview", overviewOf)
	explorerRoute(h, "find", findNodes)
	explorerRoute(h, "node", portraitOf)
	explorerRoute(h, "similar", lookalikesOf)
	explorerRoute(h, "neighborhood", neighborhoodOf)
	explorerRoute(h, "colors", colorGroups)
	explorerRoute(h, "stand-ins", standIns)
	h.private("POST /explorer/map", h.streamMap(newAtlas(h.db.Resources())))
}

func serveExplorerFile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	if name == "" {
		name = "index.html"
	}
	w.Header().Set("Content-Security-Policy", explorerPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeFileFS(w, r, explorerFiles, "explorer/"+name)
}

func explorerRoute[In, Out any](h *Handler, name string, answer func(context.Context, *cairn.Snapshot, In) (Out, error)) {
	hiddenRoute(h, "POST /explorer/"+name, inSnapshot(h, answer))
}

// streamMap sends a line for each frame. A failure after the first is the last line.
func (h *Handler) streamMap(maps *atlas) endpoint {
	return func(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
		var in struct{ Property string }
		if err := h.readBody(ctx, w, r, &in); err != nil {
			return err
		}
		describeBody(w, "application/x-ndjson")
		client := h.watch(ctx, w, nil)
		defer client.stop()
		lines, begun := json.NewEncoder(client), false
		err := h.db.View(func(s *cairn.Snapshot) error {
			return maps.stream(ctx, s, in.Property, func(frame mapFrame) error {
				begun = true
				err := lines.Encode(frame)
				_ = client.controller.Flush() // Where it cannot flush, the frames come later.
				return err
			})
		})
		if err == nil || !begun {
			return err
		}
		if ctx.Err() == nil {
			described, _ := service.Describe(err)
			_ = lines.Encode(described) // If this fails, the client has gone.
		}
		return nil
	}
}
