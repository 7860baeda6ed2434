package kv

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/s2"
)

// A backup stream is this line and then, in checksummed frames, each key and value after its length. The last key is
// empty, and its value is the checksum of all before it.
const streamLine = "cairn backup, format %d\n"

func addToSum(sum uint32, key, value []byte) uint32 {
	return crc32.Update(crc32.Update(sum, castagnoli, key), castagnoli, value)
}

// WriteBackup is [DB.Backup] as one compressed stream, of which [Restore] makes a database. A stream that is cut short
// or changed does not restore. report may be nil.
func (db *DB) WriteBackup(ctx context.Context, w io.Writer, report func(stage string, done, total int64)) error {
	return db.View(func(s *Snapshot) (err error) {
		if _, err := fmt.Fprintf(w, streamLine, FormatVersion); err != nil {
			return err
		}
		frames := s2.NewWriter(w, s2.WriterConcurrency(1))
		defer closeInto(&err, frames)
		var encoded []byte
		var sum uint32
		write := func(key, value []byte) error {
			encoded = appendSized(appendSized(encoded[:0], key), value)
			sum = addToSum(sum, key, value)
			_, err := frames.Write(encoded)
			return err
		}
		if err := s.source(ctx, s.state.catalog.spans(), report)(write); err != nil {
			return err
		}
		return write(nil, littleEndian.AppendUint32(nil, sum))
	})
}

// Restore makes a database in a missing or empty folder, from what [DB.WriteBackup] wrote. If it fails, it leaves no
// database. Of options, which may be nil, only FS counts.
func Restore(ctx context.Context, path string, r io.Reader, options *Options) error {
	stream := bufio.NewReader(r)
	err := readStreamLine(stream)
	if err == nil {
		err = create(ctx, cmp.Or(options, &Options{}).disk(), path, 0o755, streamSource(ctx, stream))
	}
	if err != nil {
		return fmt.Errorf("restore to %s: %w", path, err)
	}
	return nil
}

func readStreamLine(stream *bufio.Reader) error {
	line, err := stream.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return err
	}
	var format int
	if _, err := fmt.Sscanf(string(line), streamLine, &format); err != nil || format < 1 {
		return invalid("this is not a Cairn backup: it starts with %.40q", line)
	}
	return checkVersion(format)
}

func streamSource(ctx context.Context, stream io.Reader) source {
	frames := bufio.NewReader(s2.NewReader(stream))
	read := func(into *bytes.Buffer) error {
		into.Reset()
		size, err := binary.ReadUvarint(frames)
		if err != nil {
			return err
		} else if size > MaxTransactionBytes {
			return s2.ErrCorrupt
		}
		_, err = io.CopyN(into, frames, int64(size)) // The buffer grows with what comes, not with what is announced.
		return err
	}
	return func(put func(key, value []byte) error) error {
		var key, value bytes.Buffer
		var previous []byte
		var sum uint32
		for {
			switch err := cmp.Or(ctx.Err(), read(&key), read(&value)); {
			case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, s2.ErrCorrupt),
				errors.Is(err, s2.ErrCRC), errors.Is(err, s2.ErrUnsupported):
				return corrupt("the backup is cut short or changed: %v", err)
			case err != nil:
				return err
			case key.Len() == 0 && bytes.Equal(value.Bytes(), littleEndian.AppendUint32(nil, sum)):
				return nil
			case bytes.Compare(previous, key.Bytes()) >= 0:
				return corrupt("the backup's records are missing or out of order")
			}
			previous, sum = append(previous[:0], key.Bytes()...), addToSum(sum, key.Bytes(), value.Bytes())
			if err := put(key.Bytes(), value.Bytes()); err != nil {
				return err
			}
		}
	}
}
