package local

import (
	"io"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

// Watcher is runner.Watcher.
type Watcher struct {
	Live     io.Writer
	Progress func(Progress)
	Message  func(string)
}

// Progress is runner.Progress.
type Progress struct {
	Doing         string
	Done, Planned int
	Left          time.Duration
}

// Say gives the watcher a message, if it wants them.
func (w Watcher) Say(message string) {
	if w.Message != nil {
		w.Message(message)
	}
}

// pace estimates the time left. Workloads differ by orders of magnitude, so a
// series that has started goes by its own mean, and only the rest by everyone's.
type pace struct {
	series        map[*resolved.Series]*seriesPace
	done, planned int
	spent         time.Duration
	known         time.Duration // still to go in series that have started
	unknown       int           // executions of series that have not
	openEnded     bool          // nobody knows how many there will be
}

type seriesPace struct {
	done, left int
	spent      time.Duration
}

func (s *seriesPace) toGo() time.Duration {
	return s.spent / time.Duration(max(s.done, 1)) * time.Duration(s.left)
}

func newPace(phases []*schedule.Phase) *pace {
	p := &pace{series: map[*resolved.Series]*seriesPace{}}
	for _, phase := range phases {
		for _, series := range phase.Series {
			p.series[series] = &seriesPace{left: phase.Planned(series)}
			p.planned += phase.Planned(series)
		}
	}
	p.unknown = p.planned
	return p
}

// finished counts an execution, with its hooks and captures.
func (p *pace) finished(series *resolved.Series, took time.Duration) {
	p.change(series, func(s *seriesPace) {
		if s.left == 0 {
			p.planned++
		}
		s.done, s.left, s.spent = s.done+1, max(0, s.left-1), s.spent+took
	})
	p.done, p.spent = p.done+1, p.spent+took
}

// expect sets how many more executions the series will have.
func (p *pace) expect(series *resolved.Series, left int) {
	p.change(series, func(s *seriesPace) {
		p.planned += left - s.left
		s.left = left
	})
}

func (p *pace) change(series *resolved.Series, change func(*seriesPace)) {
	s := p.series[series]
	count := func(sign int) {
		p.known += time.Duration(sign) * s.toGo()
		if s.done == 0 {
			p.unknown += sign * s.left
		}
	}
	count(-1)
	change(s)
	count(1)
}

func (p *pace) progress(doing string) Progress {
	if p.openEnded {
		return Progress{Doing: doing, Done: p.done}
	}
	left := p.known + p.spent/time.Duration(max(p.done, 1))*time.Duration(p.unknown)
	return Progress{Doing: doing, Done: p.done, Planned: max(p.planned, p.done), Left: left}
}
