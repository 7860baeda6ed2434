package embedder

import (
	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
)

// A spool holds one pass of walks on disk, to be read once for each pair of partitions. It is pieces of records, each
// of which is a length and then that many vertices.
type spool struct {
	file *kv.ScratchFile
	ends []int64 // of the pieces, in bytes
	open []uint32
}

// pieceVertices keeps a piece in a core's own cache.
const pieceVertices = 1 << 16

func (s *spool) reset() { s.ends, s.open = s.ends[:0], s.open[:0] }

func (s *spool) add(record []uint32) error {
	if s.open = append(append(s.open, uint32(len(record))), record...); len(s.open) < pieceVertices {
		return nil
	}
	return s.flush()
}

func (s *spool) start(piece int) int64 {
	if piece == 0 {
		return 0
	}
	return s.ends[piece-1]
}

func (s *spool) flush() error {
	if len(s.open) == 0 {
		return nil
	}
	start := s.start(len(s.ends))
	written, err := s.file.WriteAt(memory.Bytes(s.open), start)
	s.ends, s.open = append(s.ends, start+int64(written)), s.open[:0]
	return err
}

// read returns a piece, in room if that is large enough.
func (s *spool) read(piece int, room []uint32) ([]uint32, error) {
	start := s.start(piece)
	room = resized(room, int(s.ends[piece]-start)/4)
	_, err := s.file.ReadAt(memory.Bytes(room), start)
	return room, err
}

// resized returns a slice of the given length, whose contents are anything.
func resized[T any](room []T, length int) []T {
	if cap(room) < length {
		return make([]T, length)
	}
	return room[:length]
}
