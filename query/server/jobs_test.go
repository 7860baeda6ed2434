package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/testgraph"
	"github.com/cairn/cairn/query/server"
)

// endless would train for hours.
const endless = `{"property": "taste", "method": "line", "settings": {"samples": 1e7, "negatives": 100, "dim": 4096}}`

func (f *fixture) job(target, body string) (job service.Job) {
	f.Helper()
	f.call(target, body).into(&job)
	return job
}

func (f *fixture) awaitJob(id string, reached func(service.Job) bool) {
	f.Helper()
	for job := (service.Job{}); !reached(job); {
		if !job.Ended.IsZero() {
			f.Fatalf("the job ended as %+v", job)
		}
		job = f.job("GET /v1/jobs/"+id+"?seconds=0.01", "")
	}
}

func TestAJobTrainsInTheBackground(t *testing.T) {
	f := serve(t, server.Options{})
	started := f.job("POST /v1/embed", `{"property": "taste", "settings": {"dim": 8}, "seed": 18446744073709551615}`)
	f.awaitJob(started.ID, func(job service.Job) bool { return job.State == service.Done })
	f.call("GET /v1/jobs/"+started.ID, "").has(`"embedded":3`, `"skipped":["emma"]`, `"seed":18446744073709551615`)
	f.call("POST /v1/similar", `{"like": "dune", "property": "taste"}`).has("solaris")
	f.call("POST /v1/write", `{"operations": [{"add_edge": {"from": "bo", "to": "dune"}}, {"place": {"ids": "bo", "property": "taste"}}]}`).has()
	f.call("POST /v1/similar", `{"like": "bo", "property": "taste"}`).has("dune")
	f.call("POST /v1/embed?wait=true", `{"property": "taste", "settings": {"walks": 2}}`).has(`"dim":8`, `"walks":2`, `"seed":18446744073709551615`)
	f.call("POST /v1/embed?wait=true", `{"property": "taste", "settings": {"dim": 1}}`).fails(400, "invalid", "dim must be from")
	f.call("POST /v1/embed?wait=true", `{"property": "taste", "update": true, "method": "deepwalk"}`).has(`"updated":true`)
	f.call("POST /v1/embed?wait=true", `{"property": "taste", "dry_run": true}`).has(`"needs":`)
	f.call("GET /v1/overview", "").has(`"without_vector":{"taste":1}`)
	f.call("GET /v1/jobs", "").has(`"state":"failed"`, started.ID)
	f.call("GET /v1/jobs/7", "").fails(404, "not_found", "no job")
}

func TestJobsTakeTurnsAndCanBeCanceled(t *testing.T) {
	f := serve(t, server.Options{})
	first := f.job("POST /v1/embed", endless)
	f.awaitJob(first.ID, func(job service.Job) bool { return job.State == service.Running && job.Stage != "" && job.Total > 0 })
	f.upload("edges", "e.csv", "src,dst\nbo,emma\n").has(`"edges":{"added":1`)
	f.call("POST /v1/similar", `{"like": "dune"}`).has("solaris")

	var queued []service.Job
	for range server.MaxJobs - 1 {
		queued = append(queued, f.job("POST /v1/check", ""))
	}
	f.call("POST /v1/check", "").fails(503, "busy", "limit of 16 jobs")
	f.call("DELETE /v1/jobs/"+queued[0].ID, "").has(`"state":"canceled"`)
	f.call("GET /v1/jobs/"+queued[1].ID+"?seconds=0.01", "").has(`"state":"queued"`)
	f.call("DELETE /v1/jobs/"+first.ID, "").has(`"state":"canceled"`)
	f.awaitJob(queued[len(queued)-1].ID, func(job service.Job) bool { return job.State == service.Done })
	f.call("DELETE /v1/jobs/"+queued[1].ID, "").has(`"state":"done"`)
	f.call("POST /v1/similar", `{"like": "dune", "property": "taste"}`).fails(404, "no_vector", "taste")
}

func TestLeavingCancelsAJobThatIsWaitedFor(t *testing.T) {
	f := serve(t, server.Options{})
	waiting := f.begin("/v1/embed?wait=true", "application/json", endless).finish()
	var list struct{ Jobs []service.Job }
	for ; len(list.Jobs) == 0; time.Sleep(time.Millisecond) {
		f.call("GET /v1/jobs", "").into(&list)
	}
	testgraph.Must(t, waiting.conn.Close())
	f.awaitJob(list.Jobs[0].ID, func(job service.Job) bool { return job.State == service.Canceled })
}

func TestImportsReadOnlyWhatWasUploaded(t *testing.T) {
	f := serve(t, server.Options{})
	folder, spool := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", spool)
	onServer := filepath.ToSlash(filepath.Join(folder, "ids.csv"))
	testgraph.Must(t, os.WriteFile(onServer, []byte("id\nprivate\n"), 0o600))
	before := f.call("GET /v1/stats", "").body

	f.upload("request", "", fmt.Sprintf(`{"files": [{"kind": "nodes", "path": %q}]}`, onServer)).fails(400, "invalid", "no file of this name was uploaded")
	const oneVector = "\x02\x00\x00\x00\x00\x00\x80\x3f\x00\x00\x80\x3f"
	withIDs := fmt.Sprintf(`{"files": [{"kind": "vectors", "path": "v.fvecs", "ids": %q}]}`, onServer)
	f.upload("request", "", withIDs, "file", "v.fvecs", oneVector).fails(400, "invalid", "no file of this name was uploaded")
	f.upload("edges", "e.csv", "src,dst,weight\na,b,1\nb,c,heavy\n").fails(400, "invalid", "e.csv, line 3")
	f.upload("edges", "e.csv", "src,dst\na,b\n", "edges", "e.csv", "").fails(400, "invalid", "two files")
	f.upload("edges", "e.csv", "src,dst\na,b\n", "file", "n.csv", "id\nc\n").fails(400, "invalid", `does not describe "n.csv"`)
	f.upload("edge", "e.csv", "").fails(400, "invalid", `"edge" is unexpected`)
	f.upload("request", "", `{"dry_run": true}`, "edges", "e.csv", "src,dst\na,b\n").has(`"added":2`)
	cutShort, _, _ := strings.Cut(form("edges", "e.csv", "src,dst\na,b\nb,c\n"), "b,c")
	f.call("POST /v1/import?wait=true", cutShort, "Content-Type", formType).fails(400, "invalid", "in the form")
	f.call("POST /v1/import", "src,dst\n").fails(400, "invalid", "multipart/form-data")
	f.call("GET /v1/stats", "").is(before)

	f.upload("request", "", withIDs, "file", "v.fvecs", oneVector, "file", onServer, "id\nsent\n").has(`"added":1`)
	f.call("GET /v1/node?id=sent&vectors=true", "").has(`{"$vector":[1,1]}`)
	kept, err := os.ReadFile(onServer)
	testgraph.Must(t, err)
	testgraph.Equal(t, "the server's file", string(kept), "id\nprivate\n")
	left, err := os.ReadDir(spool)
	testgraph.Must(t, err)
	testgraph.Equal(t, "uploads left on disk", len(left), 0)
}

func TestIndexEraseAndBackup(t *testing.T) {
	f := serve(t, server.Options{})
	f.call("POST /v1/index?wait=true", `{"property": "price"}`).is(`{}`)
	f.call("POST /v1/erase?wait=true", `{"ids": "emma"}`).is(`{}`)
	f.call("POST /v1/erase?wait=true", `{}`).fails(400, "invalid", "name the nodes")
	f.call("GET /v1/backup?path=copy", "").fails(400, "invalid", "no parameter")
	path := t.TempDir()
	testgraph.Must(t, cairn.Restore(t.Context(), path, strings.NewReader(f.call("GET /v1/backup", "").body)))
	restored, err := cairn.Open(path, nil)
	testgraph.Must(t, err)
	stats, err := service.Local{DB: restored}.Stats(t.Context())
	testgraph.Must(t, err)
	testgraph.Equal(t, "nodes", stats.Nodes, 3)
	testgraph.Equal(t, "indexes", stats.Indexes, []string{"embedding", "price"})
	testgraph.Must(t, restored.Close())
}
