package index

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
)

// An index's records are named by a letter and a number. An array is cut into records of arrayRecordBytes.
const arrayRecordBytes = 1 << 20

type putFunc = func(key, value []byte) error

func recordKey(name byte, number int) []byte {
	return binary.BigEndian.AppendUint32([]byte{name}, uint32(number))
}

func writeArray[T memory.Number](put putFunc, name byte, array []T) error {
	for number, rest := 0, memory.Bytes(array); len(rest) > 0; number++ {
		size := min(len(rest), arrayRecordBytes)
		if err := put(recordKey(name, number), rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

// readArray fills array, whose length the header gave.
func readArray[T memory.Number](stored kv.Index, name byte, array []T) error {
	for number, rest := 0, memory.Bytes(array); len(rest) > 0; number++ {
		size := min(len(rest), arrayRecordBytes)
		if err := readRecord(stored, recordKey(name, number), rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

// readRecord fills parts, in order, from one record.
func readRecord(stored kv.Index, key []byte, parts ...[]byte) error {
	return stored.Read(key, func(value []byte) error {
		size := 0
		for _, part := range parts {
			copy(part, value[min(size, len(value)):])
			size += len(part)
		}
		if size != len(value) {
			return damaged("its record %q has %d bytes, not %d", key, len(value), size)
		}
		return nil
	})
}

func readHeader(stored kv.Index, header any) error {
	if len(stored.Header) > 0 && json.Unmarshal(stored.Header, header) != nil {
		return damaged("its header is malformed")
	}
	return nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: an index must be rebuilt: %s", kv.ErrCorrupt, fmt.Sprintf(format, args...))
}
