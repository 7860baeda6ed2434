package kv

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Checkpoint is what an unfinished draft has saved, so that another can go on from there. It is a file beside the
// records: no snapshot sees its contents, and no backup has it. It stays until [DB.DropCheckpoints] or [DB.Erase].
type Checkpoint struct {
	Property string `json:"property"`
	// Part tells apart the checkpoints of one property.
	Part int `json:"part"`
	// Note says what the body holds.
	Note  json.RawMessage `json:"note"`
	Bytes int64           `json:"-"`
}

// The file is the Checkpoint as a line of JSON, the body, and the CRC-32C of both.
var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checkpointPrefix(property string) string {
	return fmt.Sprintf("%.16x-", sha256.Sum256([]byte(property)))
}

func (db *DB) checkpointPath(name string) string {
	return db.disk.PathJoin(db.path, checkpointsFolder, name)
}

// SaveCheckpoint replaces one part of the property's checkpoint, atomically.
func (d *Draft) SaveCheckpoint(part int, note json.RawMessage, body func(io.Writer) error) (err error) {
	db := d.db
	name := fmt.Sprint(checkpointPrefix(d.property), part)
	unfinished := db.disk.PathJoin(db.path, scratchFolder, fmt.Sprintf("%06d.checkpoint", db.lastTable.Add(1)))
	defer func() {
		if err != nil {
			_ = db.disk.Remove(unfinished) // Failing that, the next opening does.
		}
	}()
	if err := writeCheckpoint(db.disk, unfinished, Checkpoint{Property: d.property, Part: part, Note: note}, body); err != nil {
		return err
	}
	if err := d.enter(); err != nil { // The folder must still be ours, and nothing erased since the draft began.
		return err
	}
	defer db.gate.leave()
	if err := db.disk.MkdirAll(db.checkpointPath(""), 0o755); err != nil {
		return err
	}
	return db.disk.Rename(unfinished, db.checkpointPath(name))
}

func writeCheckpoint(disk vfs.FS, path string, header Checkpoint, body func(io.Writer) error) (err error) {
	file, err := disk.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	defer closeInto(&err, file)
	sum := crc32.New(castagnoli)
	both := io.MultiWriter(sum, file)
	if err := json.NewEncoder(both).Encode(header); err != nil {
		return err
	}
	if err := body(both); err != nil {
		return err
	}
	return cmp.Or(binary.Write(file, bigEndian, sum.Sum32()), file.Sync())
}

// ReadCheckpoint passes one part of the property's checkpoint to use, unless there is none, wanted declines its note,
// or it is damaged. Work can always start again, so none of these is an error.
func (d *Draft) ReadCheckpoint(part int, wanted func(note json.RawMessage) bool, use func(body *io.SectionReader) error) (err error) {
	file, err := d.db.disk.Open(d.db.checkpointPath(fmt.Sprint(checkpointPrefix(d.property), part)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer closeInto(&err, file)
	header, start, err := readCheckpointHeader(file)
	if err != nil || header == nil || !wanted(header.Note) {
		return err
	}
	sum, stored, end := crc32.New(castagnoli), uint32(0), header.Bytes-crc32.Size
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, end)); err != nil {
		return err
	}
	if err := binary.Read(io.NewSectionReader(file, end, crc32.Size), bigEndian, &stored); err != nil || stored != sum.Sum32() {
		return err
	}
	return use(io.NewSectionReader(file, start, end-start))
}

// readCheckpointHeader returns nil if it is malformed.
func readCheckpointHeader(file vfs.File) (header *Checkpoint, length int64, err error) {
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	line, err := bufio.NewReader(io.NewSectionReader(file, 0, min(info.Size(), MaxValueBytes))).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	if header = (&Checkpoint{Bytes: info.Size()}); json.Unmarshal(line, header) != nil {
		header = nil
	}
	return header, int64(len(line)), nil
}

// Checkpoints lists the checkpoints that there are now, by property and part.
func (s *Snapshot) Checkpoints() (all []Checkpoint, _ error) {
	names, err := s.db.disk.List(s.db.checkpointPath(""))
	for i := 0; i < len(names) && err == nil; i++ {
		var file vfs.File
		if file, err = s.db.disk.Open(s.db.checkpointPath(names[i])); err != nil {
			break
		}
		header, _, readErr := readCheckpointHeader(file)
		if err = errors.Join(readErr, file.Close()); header != nil {
			all = append(all, *header)
		}
	}
	slices.SortFunc(all, func(a, b Checkpoint) int { return cmp.Or(cmp.Compare(a.Property, b.Property), a.Part-b.Part) })
	if errors.Is(err, fs.ErrNotExist) { // There have been none, or a training has just ended.
		return all, nil
	}
	return all, err
}

// DropCheckpoints removes those of a property.
func (db *DB) DropCheckpoints(property string) error {
	if db.settings.ReadOnly {
		return ErrReadOnly
	}
	if err := db.gate.enter(); err != nil {
		return err
	}
	defer db.gate.leave()
	return removeEntries(db.disk, db.checkpointPath(""), func(name string) bool { return strings.HasPrefix(name, checkpointPrefix(property)) })
}
