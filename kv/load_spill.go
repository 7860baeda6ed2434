package kv

import "slices"

// A spill is a stream of bytes that is only appended to. Its end is in memory and the rest in a scratch file, which a
// small load never makes. It can be read concurrently while nothing is appended.
type spill struct {
	from      *Snapshot
	file      *ScratchFile
	written   int64
	tail      []byte
	tailBytes int
	err       error // of the first write that failed; every read returns it
}

// newSpill takes a small part of a budget.
func newSpill(from *Snapshot, budget int64) spill {
	return spill{from: from, tailBytes: int(min(budget/16, 1<<20))}
}

func (s *spill) size() int64 { return s.written + int64(len(s.tail)) }

func (s *spill) append(data []byte) {
	if len(s.tail)+len(data) > s.tailBytes {
		s.write(s.tail)
		s.tail = s.tail[:0]
	}
	if len(data) > s.tailBytes {
		s.write(data)
	} else {
		s.tail = append(s.tail, data...)
	}
}

func (s *spill) write(data []byte) {
	if s.file == nil && s.err == nil {
		s.file, s.err = s.from.Scratch()
	}
	if s.err == nil {
		_, s.err = s.file.WriteAt(data, s.written)
	}
	s.written += int64(len(data))
}

// read returns size bytes from offset on, in room if they fit there.
func (s *spill) read(room []byte, offset int64, size int) ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	room = slices.Grow(room[:0], size)[:size]
	inFile := int(min(max(s.written-offset, 0), int64(size)))
	if inFile < size {
		copy(room[inFile:], s.tail[max(offset-s.written, 0):])
	}
	if inFile > 0 {
		if n, err := s.file.ReadAt(room[:inFile], offset); n < inFile {
			return nil, err
		}
	}
	return room, nil
}

// Close gives back the memory and the disk space.
func (s *spill) Close() error {
	file := s.file
	if *s = (spill{err: ErrClosed}); file == nil {
		return nil
	}
	return file.Close()
}
