package walkers

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/cairn/cairn/kv"
)

// scratch is a temporary file that is made when it is first needed. It is safe for concurrent use, except for close.
type scratch struct {
	snapshot *kv.Snapshot

	mu   sync.Mutex
	file *kv.ScratchFile
	size int64
}

// reserve returns the place of some unused bytes.
func (s *scratch) reserve(bytes int64) (at int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = s.snapshot.Scratch(); err != nil {
			return 0, fmt.Errorf("the graph does not fit in its memory, and needs a temporary file: %w", err)
		}
	}
	s.size += bytes
	return s.size - bytes, nil
}

func (s *scratch) write(data []byte, at int64) error {
	if _, err := s.file.WriteAt(data, at); err != nil {
		return fmt.Errorf("writing a temporary file: %w", err)
	}
	return nil
}

func (s *scratch) read(into []byte, at int64) error {
	if len(into) == 0 {
		return nil
	}
	if _, err := s.file.ReadAt(into, at); err != nil {
		return fmt.Errorf("reading a temporary file: %w", err)
	}
	return nil
}

// store writes columns, and returns the place of each.
func (s *scratch) store(columns [][]byte) (places []int64, err error) {
	places = make([]int64, len(columns))
	for i, column := range columns {
		if places[i], err = s.reserve(int64(len(column))); err == nil {
			err = s.write(column, places[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return places, nil
}

// fetch reads parts of the columns that store put at places. skipped is how many bytes of each come before its part.
func (s *scratch) fetch(parts [][]byte, places []int64, skipped ...int) error {
	for i, into := range parts {
		if err := s.read(into, places[i]+int64(skipped[i])); err != nil {
			return err
		}
	}
	return nil
}

func (s *scratch) close() error {
	file := s.file
	if s.file, s.size = nil, 0; file == nil {
		return nil
	}
	return file.Close()
}

// bytesOf returns the memory of values that hold no pointers.
func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}
