package walkers

import (
	"context"
	"io"

	"github.com/cairn/cairn/internal/parallel"
)

// A TextLayout says how to write a walk as a line of text.
type TextLayout struct {
	// Spell gives the text for an id, or says why there is none. It is called once for each vertex. Nil writes
	// ids as they are.
	Spell                       func(id string) (string, error)
	LineStart, Between, LineEnd string
}

// WriteText writes a line for each walk, in order.
func (c *Corpus) WriteText(ctx context.Context, w io.Writer, layout TextLayout) error {
	g := c.graph
	if layout.Spell == nil {
		layout.Spell = func(id string) (string, error) { return id, nil }
	}
	// The spellings lie end to end, since a string apiece would cost a second cache miss at every step.
	var spellings []byte
	ends, failures := make([]int, g.Len()+1), map[uint32]error{}
	for vertex := range g.Len() {
		id, err := g.snapshot.ID(g.Node(uint32(vertex)))
		if err != nil {
			return err
		}
		if text, err := layout.Spell(id); err != nil {
			failures[uint32(vertex)] = err
		} else {
			spellings = append(append(spellings, text...), layout.Between...)
		}
		ends[vertex+1] = len(spellings)
	}
	var pieces [][]byte
	return c.streamAsStage(ctx, int64(cap(spellings)+8*len(ends)), func(wave *Wave) error {
		count := (wave.Len() + waveUnit - 1) / waveUnit
		pieces = append(pieces, make([][]byte, max(0, count-len(pieces)))...)
		err := parallel.Ranges(ctx, g.resources.Threads, wave.Len(), waveUnit, func(_, from, to int) error {
			text := pieces[from/waveUnit][:0]
			for i := from; i < to; i++ {
				text = append(text, layout.LineStart...)
				for _, vertex := range wave.Walk(i) {
					if ends[vertex] == ends[vertex+1] && failures[vertex] != nil {
						return failures[vertex]
					}
					text = append(text, spellings[ends[vertex]:ends[vertex+1]]...)
				}
				text = append(text[:len(text)-len(layout.Between)], layout.LineEnd...)
			}
			pieces[from/waveUnit] = text
			return nil
		})
		for i := 0; i < count && err == nil; i++ {
			_, err = w.Write(pieces[i])
		}
		return err
	})
}
