// Package monitor notes the state of an execution at an interval.
//
// It writes totals, not differences, each with the time at which it was really
// read. A late tick then costs resolution, and never makes a rate wrong.
package monitor

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/monotonic"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Monitor writes a rundir.Moment at each tick, and a last one when it stops.
type Monitor struct {
	file     *os.File
	started  time.Duration
	tree     func() *rundir.Tree
	counters func() []rundir.Counter

	once       sync.Once
	quit, done chan struct{}
	err        error
}

// Start begins to watch a target, for the execution whose folder is given.
// counters is called from another goroutine, until Wait returns.
func Start(folder string, target probe.Target, interval time.Duration, counters func() []rundir.Counter) (*Monitor, error) {
	dir := filepath.Join(folder, rundir.CapturedDir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, rundir.IntervalsFile))
	if err != nil {
		return nil, err
	}
	m := &Monitor{file: file, counters: counters, quit: make(chan struct{}), done: make(chan struct{})}
	if target.PID == 0 {
		m.tree = watchSystem()
	} else {
		m.tree = watchTree(os.DirFS("/proc"), target).read
	}
	m.started = monotonic.Now()
	go m.run(interval)
	return m, nil
}

func (m *Monitor) run(interval time.Duration) {
	defer close(m.done)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	lines := json.NewEncoder(m.file)
	for last := false; !last && m.err == nil; {
		select {
		case <-ticker.C:
		case <-m.quit:
			last = true
		}
		now := monotonic.Now()
		moment := rundir.Moment{Time: now - m.started, Monotonic: now, Counters: m.counters(), Tree: m.tree()}
		m.err = lines.Encode(moment)
	}
	m.err = errors.Join(m.err, m.file.Close())
}

// Stop asks for the last moment, and returns at once.
func (m *Monitor) Stop() { m.once.Do(func() { close(m.quit) }) }

// Wait stops the monitor, and returns when its file is complete.
func (m *Monitor) Wait() error {
	m.Stop()
	<-m.done
	return m.err
}
