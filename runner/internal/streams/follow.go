package streams

import (
	"bytes"
	"context"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/perfrig/perfrig/internal/input"
)

// quiet is how long output must pause before an unfinished line counts as a prompt.
const quiet = 300 * time.Millisecond

// follower reads a log as it grows.
type follower interface {
	// take returns false when it wants no more.
	take(output []byte) bool
	paused()
	ended()
}

func follow(ctx context.Context, p *pump, grown <-chan struct{}, f follower) {
	log, err := os.Open(p.log.Name())
	if err != nil {
		return
	}
	defer log.Close()
	defer f.ended()
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	for complete := false; ctx.Err() == nil; {
		if n, _ := log.Read(chunk[:]); n > 0 {
			if !f.take(chunk[:n]) {
				return
			}
			continue
		}
		if complete {
			return
		}
		select {
		case <-p.done:
			complete = true
		case <-grown:
		case <-time.After(quiet):
			f.paused()
		}
	}
}

// echo shows the output live.
type echo struct {
	to      io.Writer
	midLine bool
}

func (e *echo) take(output []byte) bool {
	e.midLine = output[len(output)-1] != '\n'
	_, err := e.to.Write(output)
	return err == nil
}

func (*echo) paused() {}

// ended gives whatever is printed next a line of its own.
func (e *echo) ended() {
	if e.midLine {
		_, _ = e.to.Write([]byte("\n"))
	}
}

// watcher looks for a line that matches.
type watcher struct {
	pattern *regexp.Regexp
	seen    chan<- struct{}
	line    []byte
}

func (w *watcher) take(output []byte) bool {
	for {
		end := bytes.IndexAny(output, "\r\n")
		if end < 0 {
			break
		}
		w.line = append(w.line, output[:end]...)
		if w.matches(w.line) {
			return false
		}
		w.line, output = w.line[:0], output[end+1:]
	}
	w.line = append(w.line, output...)
	if len(w.line) > input.MaxLine {
		if w.matches(w.line) {
			return false
		}
		w.line = w.line[:0]
	}
	return true
}

func (w *watcher) paused() { w.matches(bytes.Clone(w.line)) }

func (*watcher) ended() {}

func (w *watcher) matches(line []byte) bool {
	if len(line) == 0 || !w.pattern.Match(input.Plain(line)) {
		return false
	}
	notify(w.seen)
	return true
}
