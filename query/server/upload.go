package server

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/kv/graphio"
)

const importKind = "import"

var fileKinds = []graphio.Kind{graphio.Nodes, graphio.Edges, graphio.Hyperedges, graphio.Features, graphio.Vectors}

func (h *Handler) addImport() {
	op := h.taskRoute(importKind, "Import uploaded files, whole or not at all", nil, reflect.TypeFor[service.Imported](), h.readImport)
	files := func(description string) object {
		return object{"type": "array", "items": object{"type": "string", "format": "binary"}, "description": description}
	}
	parts := object{
		service.RequestPart: h.spec.schemas.of(reflect.TypeFor[service.Import]()),
		service.FilePart:    files("Files that the request describes, by their file names."),
	}
	for _, kind := range fileKinds {
		parts[string(kind)] = files("Files of " + string(kind) + " that need no description.")
	}
	op.RequestBody = bodyOf("The files", "multipart/form-data", object{"type": "object", "properties": parts})
}

// An upload is the files of one import, in a private folder. Their names are only keys, and never reach the disk.
type upload struct {
	folder  string
	stored  map[string]string
	request *service.Import
	plain   []graphio.File
}

// readImport streams the files to disk before the load takes the write lock, so no client can hold that by being slow.
func (h *Handler) readImport(ctx context.Context, w http.ResponseWriter, r *http.Request) (task, error) {
	if err := h.checkWritable(); err != nil {
		return task{}, err
	}
	mediaType, attributes, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "multipart/form-data" {
		return task{}, refusal.Errorf("an import is multipart/form-data, as from curl -F edges=@edges.csv")
	}
	body, err := h.openBody(ctx, w, r, h.limits.UploadBytes)
	if err != nil {
		return task{}, err
	}
	defer body.stop()
	u := &upload{stored: map[string]string{}}
	if u.folder, err = os.MkdirTemp("", "cairn-upload-"); err != nil {
		return task{}, err
	}
	discard := func() { _ = os.RemoveAll(u.folder) } // The import's outcome does not hang on this.
	request, err := u.receive(multipart.NewReader(body, attributes["boundary"]), h.limits)
	if err == nil {
		_, err = io.Copy(io.Discard, body) // Only at the body's end does net/http start to notice that a client leaves.
	}
	if err != nil {
		discard()
		return task{}, err
	}
	return task{importKind, func(ctx context.Context, report progress.Func) (any, error) {
		return h.local.Import(ctx, request, report)
	}, discard}, nil
}

func (u *upload) receive(parts *multipart.Reader, limits Limits) (service.Import, error) {
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF means that the form was cut short.
			break
		}
		if err == nil {
			err = u.take(part, limits)
		}
		if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
			return service.Import{}, err
		} else if described, is := errors.AsType[*service.Error](err); is {
			return service.Import{}, described
		} else if err != nil {
			return service.Import{}, refusal.Errorf("in the form: %.400v", err)
		}
	}
	var request service.Import
	if u.request != nil {
		request = *u.request
	}
	request.Files, request.Open = append(request.Files, u.plain...), u.open
	for name := range u.stored {
		names := func(file graphio.File) bool { return file.Path == name || file.Kind == graphio.Vectors } // Its ids have no entry.
		if !slices.ContainsFunc(request.Files, names) {
			return service.Import{}, refusal.Errorf("the request does not describe %.200q; list it there, or name its part nodes or edges", name)
		}
	}
	return request, nil
}

func (u *upload) take(part *multipart.Part, limits Limits) error {
	// FileName would drop the folders, which tell a/nodes.csv from b/nodes.csv.
	_, attributes, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	role, name := attributes["name"], attributes["filename"]
	switch {
	case role == service.RequestPart && u.request == nil:
		text, err := io.ReadAll(io.LimitReader(part, limits.BodyBytes+1))
		if err != nil {
			return err
		} else if int64(len(text)) > limits.BodyBytes {
			return tooLarge(limits.BodyBytes)
		}
		u.request = &service.Import{}
		return decode(text, u.request)
	case slices.Contains(fileKinds, graphio.Kind(role)):
		u.plain = append(u.plain, graphio.File{Kind: graphio.Kind(role), Path: name})
	case role != service.FilePart:
		return refusal.Errorf("the part %.80q is unexpected; there can be one request, and file, nodes, edges, hyperedges, features or vectors", role)
	}
	switch {
	case name == "":
		return refusal.Errorf("the part %q has no file name", role)
	case u.stored[name] != "":
		return refusal.Errorf("two files are named %.200q", name)
	case len(u.stored) == MaxFiles:
		return refusal.Errorf("there are more files than the limit of %d", MaxFiles)
	}
	u.stored[name] = filepath.Join(u.folder, strconv.Itoa(len(u.stored)))
	file, err := os.Create(u.stored[name])
	if err != nil {
		return err
	}
	_, err = io.Copy(file, part)
	return errors.Join(err, file.Close())
}

// open is the only way in which an import reaches a file.
func (u *upload) open(name string) (*os.File, error) {
	if u.stored[name] == "" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: notUploaded{}}
	}
	return os.Open(u.stored[name])
}

type notUploaded struct{}

func (notUploaded) Error() string        { return "no file of this name was uploaded" }
func (notUploaded) Is(target error) bool { return target == fs.ErrNotExist }
