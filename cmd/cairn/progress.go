package main

import (
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// progressBars shows the current stage of a job as a bar, which goes away when the stage ends.
type progressBars struct {
	mu     sync.Mutex
	stage  string
	screen *mpb.Progress
	bar    *mpb.Bar
}

// progress returns the function to give to long jobs. It is nil unless standard error is a terminal.
func (a *app) progress() func(stage string, done, total int64) {
	terminal, isFile := a.stderr.(*os.File)
	if !isFile || !term.IsTerminal(int(terminal.Fd())) {
		return nil
	}
	return func(stage string, done, total int64) { a.bars.show(terminal, stage, done, total) }
}

func (p *progressBars) show(terminal *os.File, stage string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar == nil || stage != p.stage || done == 0 {
		p.remove()
		p.stage, p.screen = stage, mpb.New(mpb.WithOutput(terminal), mpb.WithWidth(40))
		p.bar = p.screen.AddBar(total, mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(printable(stage), decor.WC{W: 22, C: decor.DindentRight | decor.DextraSpace})),
			mpb.AppendDecorators(decor.Percentage(), timeLeft(time.Now())))
	}
	p.bar.SetCurrent(done)
}

func timeLeft(start time.Time) decor.Decorator {
	return decor.Any(func(s decor.Statistics) string {
		if s.Current == 0 {
			return ""
		}
		left := time.Duration(float64(time.Since(start)) * float64(s.Total-s.Current) / float64(s.Current))
		return "  " + left.Round(time.Second).String() + " left"
	})
}

// clear makes way for other output.
func (p *progressBars) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove()
}

func (p *progressBars) remove() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.screen.Wait()
		p.bar = nil
	}
}
