package graphio

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/cairn/cairn/kv"
)

// An element is how a binary file spells numbers.
type element struct {
	size   int
	decode func(vector []float32, raw []byte)
}

// oneByOne makes an element from the way to read one number.
func oneByOne(size int, decode func([]byte) float32) element {
	return element{size, func(vector []float32, raw []byte) {
		for i := range vector {
			vector[i] = decode(raw[i*size:])
		}
	}}
}

var little = binary.LittleEndian

// elements go by NumPy's names, without the byte order.
var elements = map[string]element{
	"f4": {4, func(vector []float32, raw []byte) { // The usual one, spared a call for each number.
		for i := range vector {
			vector[i] = math.Float32frombits(little.Uint32(raw[4*i : 4*i+4]))
		}
	}},
	"f2": oneByOne(2, func(b []byte) float32 { return fromHalf(little.Uint16(b)) }),
	"f8": oneByOne(8, func(b []byte) float32 { return float32(math.Float64frombits(little.Uint64(b))) }),
	"u1": oneByOne(1, func(b []byte) float32 { return float32(b[0]) }),
	"i1": oneByOne(1, func(b []byte) float32 { return float32(int8(b[0])) }),
	"i4": oneByOne(4, func(b []byte) float32 { return float32(int32(little.Uint32(b))) }),
	"i8": oneByOne(8, func(b []byte) float32 { return float32(int64(little.Uint64(b))) }),
}

func fromHalf(half uint16) float32 {
	if half&0x7C00 == 0x7C00 {
		return float32(math.NaN())
	}
	return math.Float32frombits(uint32(half&0x8000)<<16|uint32(half&0x7FFF)<<13) * 0x1p112 // The biases differ by 112.
}

// A rowDecoder reads binary vectors into buffers that it reuses.
type rowDecoder struct {
	element
	raw    []byte
	vector []float32
}

func newRowDecoder(of element, dim int) (*rowDecoder, error) {
	if err := checkDimensions(dim); err != nil {
		return nil, err
	}
	return &rowDecoder{of, make([]byte, dim*of.size), make([]float32, dim)}, nil
}

func (d *rowDecoder) read(from io.Reader, id string, visit visitVector) error {
	if _, err := io.ReadFull(from, d.raw); errors.Is(err, io.EOF) {
		return errCutShort
	} else if err != nil {
		return err
	}
	d.decode(d.vector, d.raw)
	return visit(id, d.vector)
}

func (s *source) readFvecs(visit visitVector) error {
	from, err := s.bytes()
	if err != nil {
		return err
	}
	var rows *rowDecoder
	for row := 1; ; row++ {
		var dim int32
		err := binary.Read(from, little, &dim)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && (rows == nil || int(dim) != len(rows.vector)) {
			rows, err = newRowDecoder(elements["f4"], int(dim))
		}
		if err == nil {
			err = rows.read(from, "", visit)
		}
		if err != nil {
			return inRows(atLine(row, err))
		}
	}
}

func (s *source) readNpy(visit visitVector) error {
	from, err := s.bytes()
	if err != nil {
		return err
	}
	header, err := readNpyHeader(from)
	if err != nil {
		return fmt.Errorf("not a NumPy array: %w", err)
	}
	shape := header.Descr.Shape
	if len(shape) == 1 {
		shape = []int{1, shape[0]}
	}
	of, known := elements[strings.Trim(header.Descr.Type, "'<|=")]
	switch {
	case !known:
		return fmt.Errorf("the array's type is %.40s; save it as array.astype('float32')", header.Descr.Type)
	case len(shape) != 2 || shape[0] < 0 || shape[0] > math.MaxUint32:
		return fmt.Errorf("the array's shape is %v, and should be rows by dimensions", shape)
	}
	rows, err := newRowDecoder(of, shape[1])
	if err != nil {
		return err
	}
	if header.Descr.Fortran {
		if from, err = transposed(from, shape[0], shape[1], of.size); err != nil {
			return err
		}
	}
	for row := range shape[0] {
		if err := rows.read(from, "", visit); err != nil {
			return inRows(atLine(row+1, err))
		}
	}
	return checkEnd(from, shape[0])
}

func readNpyHeader(from *bufio.Reader) (_ npy.Header, err error) {
	defer recoverInto(&err)
	const versionAt, sizeAt, longest = 6, 8, 1 << 16
	if start, _ := from.Peek(sizeAt + 4); len(start) == sizeAt+4 && start[versionAt] > 1 && little.Uint32(start[sizeAt:]) > longest {
		return npy.Header{}, errors.New("the header is too long")
	}
	array, err := npy.NewReader(from)
	if err != nil {
		return npy.Header{}, err
	}
	return array.Header, nil
}

// recoverInto is for defer around a library that panics on damaged files.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}

// transposed turns a matrix that is stored by columns, as pandas leaves them, into rows.
func transposed(from io.Reader, rows, dim, size int) (*bufio.Reader, error) {
	columns, err := io.ReadAll(io.LimitReader(from, int64(rows*dim*size)))
	if err != nil {
		return nil, err
	}
	if len(columns) < rows*dim*size {
		return nil, errCutShort
	}
	turned := make([]byte, 0, len(columns))
	for row := range rows {
		for column := range dim {
			turned = append(turned, columns[(column*rows+row)*size:][:size]...)
		}
	}
	return bufio.NewReader(io.MultiReader(bytes.NewReader(turned), from)), nil
}

// checkEnd also makes gzip verify its checksum.
func checkEnd(from io.Reader, rows int) error {
	rest, err := io.ReadAll(io.LimitReader(from, 64))
	if len(bytes.TrimSpace(rest)) > 0 {
		return fmt.Errorf("the file goes on after the %d vectors that its header announces", rows)
	}
	return err
}

func (s *source) readWord2VecBinary(visit visitVector) error {
	from, err := s.bytes()
	if err != nil {
		return err
	}
	first, _ := from.ReadSlice('\n')
	count, dim, isHeader := countAndDim(strings.Fields(string(first)))
	if !isHeader {
		return errors.New("not word2vec binary: it does not start with the number of vectors and their dimension")
	}
	rows, err := newRowDecoder(elements["f4"], dim)
	if err != nil {
		return err
	}
	for row := range count {
		word, err := from.ReadSlice(' ')
		id := strings.TrimLeft(strings.TrimSuffix(string(word), " "), "\n")
		switch {
		case errors.Is(err, io.EOF):
			err = errCutShort
		case id == "" || len(id) > kv.MaxIDBytes:
			err = fmt.Errorf("an id needs 1 to %d bytes", kv.MaxIDBytes)
		case err == nil:
			err = rows.read(from, id, visit)
		}
		if err != nil {
			return inRows(atLine(row+1, err))
		}
	}
	return checkEnd(from, count)
}
