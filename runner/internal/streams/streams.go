// Package streams carries a workload's input and output.
//
// Output goes through pipes rather than straight to the logs, because a script
// that writes to /dev/stderr would truncate a file, and a full disk would pass
// unseen. Whoever else wants it reads the logs at their own pace, so that a slow
// terminal or pattern never slows the workload.
package streams

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/secret"
)

// Config says where the streams of one execution lead.
type Config struct {
	Folder string
	PTY    bool
	Input  *os.File // nil for none
	// Terminal is the user's, if there is one. A pty takes its size.
	Terminal *os.File
	Live     io.Writer      // also gets the output, if set
	Watch    *regexp.Regexp // a line to look out for, if set
	Secrets  *secret.Set    // are kept out of the logs
}

// Streams are open from before the start of a process until after its end.
type Streams struct {
	// Files are the process's standard input, output and error.
	Files [3]*os.File
	// Seen gets a value when a line matches Config.Watch.
	Seen chan struct{}
	// Broken gets a value when a log can no longer be written.
	Broken chan struct{}

	pumps     []*pump
	owned     []*os.File // our copies of the process's files
	release   func()     // ends the passing on of input and window size
	followers sync.WaitGroup
}

// Open creates the logs and starts to fill them.
func Open(ctx context.Context, config Config) (*Streams, error) {
	s := &Streams{Seen: make(chan struct{}, 1), Broken: make(chan struct{}, 1), release: func() {}}
	connect := s.connectPipes
	if config.PTY {
		connect = s.connectPTY
	}
	sources, err := connect(config)
	for i, name := range []string{rundir.StdoutLog, rundir.StderrLog} {
		var log *os.File
		if err == nil {
			log, err = os.Create(filepath.Join(config.Folder, name))
		}
		switch {
		case i < len(sources) && err == nil:
			s.carry(ctx, newPump(sources[i], log, config), config)
		case i < len(sources):
			_ = sources[i].Close()
		case err == nil:
			err = log.Close() // a pty has only one stream
		}
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Streams) connectPipes(config Config) (sources []*os.File, err error) {
	s.Files[0] = config.Input
	if config.Input == nil {
		if s.Files[0], err = os.Open(os.DevNull); err != nil {
			return nil, err
		}
		s.owned = append(s.owned, s.Files[0])
	}
	for i := 1; i <= 2; i++ {
		source, sink, err := os.Pipe()
		if err != nil {
			return sources, err
		}
		enlarge(sink)
		s.Files[i] = sink
		s.owned = append(s.owned, sink)
		sources = append(sources, source)
	}
	return sources, nil
}

func (s *Streams) carry(ctx context.Context, p *pump, config Config) {
	s.pumps = append(s.pumps, p)
	if config.Live != nil {
		grown := p.subscribe()
		s.followers.Go(func() { follow(ctx, p, grown, &echo{to: config.Live}) })
	}
	if config.Watch != nil {
		grown := p.subscribe()
		s.followers.Go(func() { follow(ctx, p, grown, &watcher{pattern: config.Watch, seen: s.Seen}) })
	}
	go p.run(s.Broken)
}

// Close is called after the process has ended. It stores the rest of the
// output, and says if any was lost.
func (s *Streams) Close() error {
	s.release()
	for _, file := range s.owned {
		_ = file.Close()
	}
	var err error
	for _, p := range s.pumps {
		err = errors.Join(err, p.finish())
	}
	s.followers.Wait()
	return err
}

// Backlogged reports, after Close, whether the process may ever have waited for its output to be taken.
// A pty holds too little to tell.
func (s *Streams) Backlogged() bool {
	return slices.ContainsFunc(s.pumps, func(p *pump) bool { return p.backlogged || !p.rests })
}

// notify never blocks: one pending value says it all.
func notify(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
