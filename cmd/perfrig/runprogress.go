package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/schollz/progressbar/v3"

	"github.com/perfrig/perfrig/runner"
)

// runProgress shows a bar on a terminal, and elsewhere a line now and then.
type runProgress struct {
	quiet, drawn bool

	lock    sync.Mutex
	latest  runner.Progress
	since   time.Time // when latest came
	printed time.Time // when the last line was
	bar     *progressbar.ProgressBar
	ticker  *time.Timer
}

// showRunProgress draws no bar beside live output, which would tear it.
func showRunProgress(quiet, live bool) *runProgress {
	return &runProgress{quiet: quiet, drawn: showsProgress(quiet) && !live}
}

func (p *runProgress) update(progress runner.Progress) {
	const lineEvery = 10 * time.Second
	p.lock.Lock()
	defer p.lock.Unlock()
	repeated := progress == p.latest // as a queue's state is
	p.latest, p.since = progress, time.Now()
	switch {
	case p.drawn:
		p.draw()
	case p.quiet || time.Since(p.printed) < lineEvery && (progress.Planned != 1 || repeated):
	case progress.Planned == 0:
		p.printed = time.Now()
		say("[%d] %s", progress.Done+1, progress.Doing)
	default:
		p.printed = time.Now()
		say("[%d/%d] %s%s", min(progress.Done+1, progress.Planned), progress.Planned, progress.Doing, p.timeLeft())
	}
}

func (p *runProgress) timeLeft() string {
	left := (p.latest.Left - time.Since(p.since)).Round(time.Second)
	if left <= 0 {
		return ""
	}
	return fmt.Sprintf(", about %s left", left)
}

// draw also comes once a second by itself, so that the estimate counts down.
func (p *runProgress) draw() {
	size := max(p.latest.Planned, p.latest.Done+1)
	if p.latest.Planned == 0 {
		size = -1 // a spinner
	}
	if p.bar == nil {
		p.bar = newBar(int64(size), progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetSpinnerChangeInterval(0))
		p.ticker = time.AfterFunc(time.Second, p.tick)
	}
	const barAndEstimate = 64
	doing := text.Snip(text.StripEscape(p.latest.Doing), max(16, terminalWidth(os.Stderr)-barAndEstimate), "…")
	p.bar.ChangeMax(size)
	_ = p.bar.Set(p.latest.Done)
	p.bar.Describe(doing + p.timeLeft())
}

func (p *runProgress) tick() {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.drawn {
		p.draw()
		p.ticker.Reset(time.Second)
	}
}

func (p *runProgress) say(message string) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	if !p.quiet {
		say("%s", message)
	}
}

func (p *runProgress) close() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.drawn = false
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
