package embedder

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"time"

	"github.com/cairn/cairn/internal/memory"
	"github.com/cairn/cairn/kv"
)

// A Checkpoint is what is left of a training that was interrupted. The same training goes on from it.
type Checkpoint struct {
	Property string `json:"property"`
	Method   string `json:"method"`
	// Done is the share of its last stage that it had finished.
	Done  float64 `json:"done"`
	Bytes int64   `json:"bytes"`
}

// Checkpoints lists those of a database, by property.
func Checkpoints(s *kv.Snapshot) ([]Checkpoint, error) {
	parts, err := s.Checkpoints()
	all := []Checkpoint{}
	for _, part := range parts {
		if len(all) == 0 || all[len(all)-1].Property != part.Property {
			all = append(all, Checkpoint{Property: part.Property})
		}
		var note checkpointNote
		_ = json.Unmarshal(part.Note, &note) // One that is damaged takes space all the same.
		last := &all[len(all)-1]
		last.Method, last.Done, last.Bytes = note.Method, float64(note.Done)/float64(max(note.Total, 1)), last.Bytes+part.Bytes
	}
	return all, err
}

// A checkpoint's body is the node of each vertex, and then each of its tables.
type checkpointNote struct {
	Method string `json:"method"`
	// Training is all that decides the result, but for the graph.
	Training   string `json:"training"`
	EdgeWrites uint64 `json:"edge_writes"` // when the first attempt began
	Arcs       int64  `json:"arcs"`        // then too; labels that change the selection write no edge
	Vertices   int    `json:"vertices"`
	Done       int64  `json:"done"`
	Total      int64  `json:"total"`
}

// A keeper saves the checkpoints of one training.
type keeper struct {
	draft    *kv.Draft
	note     checkpointNote
	interval time.Duration
	stages   int
	resumed  bool
}

func newKeeper(draft *kv.Draft, training Provenance, interval time.Duration) (*keeper, error) {
	encoded, err := json.Marshal(training)
	note := checkpointNote{Method: training.Method, Training: string(encoded), EdgeWrites: draft.EdgeWrites()}
	return &keeper{draft: draft, note: note, interval: interval}, err
}

const (
	checkpointInterval = time.Minute
	// checkpointPatience is how many times as long as its last saving a training goes on before the next.
	checkpointPatience = 20
	// staleShare of the edges may have changed since a checkpoint. The rest of a training would not make up for more.
	staleShare = 0.01
)

// A rowStore is a table of parameters with a row for each vertex, and perhaps more after those.
type rowStore struct {
	file interface {
		io.ReaderAt
		io.WriterAt
	}
	rowBytes, rows int64
}

// A stage is a part of a training whose whole state is its tables and how much of it is done. Without tables, it
// saves nothing.
type stage struct {
	*job
	part   int
	note   checkpointNote
	tables []rowStore
	due    time.Time
	// resumeAt is how much of the work the tables already hold.
	resumeAt int64
}

// newStage fills the tables from a checkpoint, if there is one. Rows of nodes that it lacks stay as they are.
func (j *job) newStage(ctx context.Context, total int64, tables ...rowStore) (*stage, error) {
	k, s := j.keeper, &stage{job: j}
	if k == nil {
		return s, nil
	}
	s.tables, s.part, s.note, s.due = tables, k.stages, k.note, time.Now().Add(k.interval)
	s.note.Arcs, s.note.Vertices, s.note.Total = j.graph.Arcs(), j.graph.Len(), total
	k.stages++
	var saved checkpointNote
	wanted := func(note json.RawMessage) bool {
		return json.Unmarshal(note, &saved) == nil && saved.Training == s.note.Training &&
			max(2*float64(s.note.EdgeWrites-saved.EdgeWrites), math.Abs(float64(s.note.Arcs-saved.Arcs))) <= staleShare*float64(s.note.Arcs)
	}
	return s, k.draft.ReadCheckpoint(s.part, wanted, func(body *io.SectionReader) error {
		k.resumed, s.note.EdgeWrites, s.note.Arcs, s.resumeAt = true, saved.EdgeWrites, saved.Arcs, saved.Done
		return s.restore(ctx, body, saved.Vertices)
	})
}

func (s *stage) nodes() []uint32 {
	nodes := make([]uint32, s.graph.Len())
	for vertex := range nodes {
		nodes[vertex] = s.graph.Node(uint32(vertex))
	}
	return nodes
}

func (s *stage) restore(ctx context.Context, body *io.SectionReader, vertices int) error {
	then, now := make([]uint32, vertices), s.nodes()
	if _, err := body.ReadAt(memory.Bytes(then), 0); err != nil {
		return err
	}
	start, buffer := int64(4*vertices), make([]byte, 1<<20)
	for _, t := range s.tables {
		extra := int(t.rows) - len(now)
		err := eachCommonRun(then, now, extra, func(from, to, count int) error {
			saved := io.NewSectionReader(body, start+int64(from)*t.rowBytes, int64(count)*t.rowBytes)
			_, err := io.CopyBuffer(io.NewOffsetWriter(t.file, int64(to)*t.rowBytes), cancellable{ctx, saved}, buffer)
			return err
		})
		if err != nil {
			return err
		}
		start += int64(vertices+extra) * t.rowBytes
	}
	return nil
}

// eachCommonRun visits the stretches that two ascending lists share, and last the extra places after both.
func eachCommonRun(a, b []uint32, extra int, visit func(inA, inB, count int) error) error {
	for i, k := 0, 0; i < len(a) && k < len(b); {
		count := 0
		for i+count < len(a) && k+count < len(b) && a[i+count] == b[k+count] {
			count++
		}
		switch {
		case count > 0:
			if err := visit(i, k, count); err != nil {
				return err
			}
			i, k = i+count, k+count
		case a[i] < b[k]:
			i++
		default:
			k++
		}
	}
	return visit(len(a), len(b), extra)
}

// isDue reports whether it is time for a checkpoint.
func (s *stage) isDue() bool { return s.tables != nil && !time.Now().Before(s.due) }

// reached saves a checkpoint if one is due.
func (s *stage) reached(ctx context.Context, done int64) error {
	if !s.isDue() || done <= s.resumeAt {
		return nil
	}
	began := time.Now()
	s.note.Done = done
	note, err := json.Marshal(s.note)
	if err != nil {
		return err
	}
	err = s.keeper.draft.SaveCheckpoint(s.part, note, func(to io.Writer) error {
		_, err := to.Write(memory.Bytes(s.nodes()))
		for _, t := range s.tables {
			if err == nil {
				_, err = io.CopyBuffer(to, cancellable{ctx, io.NewSectionReader(t.file, 0, t.rows*t.rowBytes)}, make([]byte, 1<<20))
			}
		}
		return err
	})
	if s.keeper.interval > 0 {
		s.due = time.Now().Add(max(s.keeper.interval, checkpointPatience*time.Since(began)))
	}
	return err
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(into []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(into)
}

// inMemory lets a table be saved and restored as a file is.
type inMemory []byte

func (m inMemory) ReadAt(into []byte, at int64) (int, error)  { return copy(into, m[at:]), nil }
func (m inMemory) WriteAt(from []byte, at int64) (int, error) { return copy(m[at:], from), nil }

// store returns the parameters of a trainer from [newTraining].
func (tr *trainer) store() rowStore {
	parameters := tr.table.Data[:int(tr.rows)*tr.table.Stride]
	return rowStore{inMemory(memory.Bytes(parameters)), int64(2 * 4 * tr.table.Stride), int64(tr.rows / 2)}
}
