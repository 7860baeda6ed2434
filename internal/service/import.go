package service

import (
	"context"
	"os"

	"github.com/cairn/cairn"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/kv"
	"github.com/cairn/cairn/kv/graphio"
)

// An Import says which files to read, and how.
type Import struct {
	Files   []graphio.File `json:"files,omitempty" doc:"A path is the file name of an uploaded part."`
	Append  bool           `json:"append,omitempty" doc:"Add every edge as a new one, even if it is stored already."`
	Sync    bool           `json:"sync,omitempty" doc:"Also remove, within the imported labels and types, what the files no longer have."`
	Strict  bool           `json:"strict,omitempty" doc:"Refuse ids that are neither in a node file nor in the database."`
	DryRun  bool           `json:"dry_run,omitempty" doc:"Say what would change, and change nothing."`
	NoIndex bool           `json:"no_index,omitempty" doc:"Store vectors for exact search only."`

	// Open, if set, is used in place of the file system.
	Open func(path string) (*os.File, error) `json:"-"`
}

// The parts of the form in which an [Import] and its files travel.
const (
	RequestPart = "request"
	FilePart    = "file"
)

// Imported says how the files read, and what changed.
type Imported struct {
	cairn.LoadReport
	graphio.ImportReport
}

// Import reads files into the database, whole or not at all.
func (l Local) Import(ctx context.Context, request Import, report progress.Func) (imported Imported, err error) {
	switch {
	case len(request.Files) == 0:
		return imported, refusal.Errorf("there is no file to import")
	case request.Append && request.Sync:
		return imported, refusal.Errorf("--append and --sync exclude each other")
	}
	load := kv.LoadOptions{Append: request.Append, Sync: request.Sync, DryRun: request.DryRun, Progress: report}
	read := graphio.ImportOptions{Strict: request.Strict, Open: request.Open, Progress: report}
	imported.LoadReport, err = l.DB.Load(ctx, cairn.LoadOptions{LoadOptions: load, NoIndex: request.NoIndex}, func(loader *cairn.Loader) (err error) {
		imported.ImportReport, err = graphio.Import(ctx, loader, request.Files, read)
		return err
	})
	return imported, err
}
