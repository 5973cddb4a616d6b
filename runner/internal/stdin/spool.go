package stdin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// maxSpool ends the copying of an endless input, such as that of yes.
const maxSpool = 1 << 30

// spool copies a pipe to a temporary file.
type spool struct {
	file  *os.File
	say   func(string)
	begun atomic.Bool   // the pipe has had data
	ended chan struct{} // closed when the copy is whole, or err is set
	err   error
	stop  context.CancelFunc
}

func startSpool(pipe *os.File, say func(string)) (*spool, error) {
	file, err := os.CreateTemp("", "perfrig-stdin-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that a kill leaves nothing behind
	ctx, stop := context.WithCancel(context.Background())
	s := &spool{file: file, say: say, ended: make(chan struct{}), stop: stop}
	// The writer of a shell's pipeline has only just been started.
	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	awaitInput(brief, pipe)
	holdsData, closed := stateOf(pipe)
	s.begun.Store(holdsData)
	go func() {
		defer close(s.ended)
		// A shell's loop may want the rest of its list, so what can be copied without taking it is.
		if !closed || !peek(pipe, file) {
			s.err = s.copy(ctx, pipe)
		}
	}()
	return s, nil
}

func (s *spool) copy(ctx context.Context, pipe *os.File) error {
	chunk := make([]byte, 1<<20)
	for size := 0; size <= maxSpool; {
		if !awaitInput(ctx, pipe) {
			return ctx.Err()
		}
		n, readErr := pipe.Read(chunk)
		if n > 0 {
			s.begun.Store(true)
		}
		size += n
		_, err := s.file.Write(chunk[:n])
		if errors.Is(readErr, io.EOF) {
			return err
		}
		if err := errors.Join(readErr, err); err != nil {
			return err
		}
	}
	return errors.New("it holds more than 1 GiB")
}

func (s *spool) hasBegun() bool { return s.begun.Load() }

func (s *spool) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// await returns when the copy is whole.
func (s *spool) await(ctx context.Context) error {
	slow := time.After(time.Second)
	for {
		select {
		case <-slow:
			if s.say != nil {
				s.say("reading standard input to its end, for every execution; if it is not for the workload, " +
					"add < /dev/null")
			}
		case <-ctx.Done():
			return ctx.Err()
		case <-s.ended:
			if s.err != nil {
				return fmt.Errorf("cannot keep the piped input for every execution: %w; save it, and add < FILE", s.err)
			}
			return nil
		}
	}
}

func (s *spool) feed(ctx context.Context) (Feed, error) {
	if !s.hasBegun() && !s.hasEnded() {
		return s.feedLater()
	}
	if err := s.await(ctx); err != nil {
		return Feed{}, err
	}
	return FeedFrom(pathTo(s.file))
}

// feedLater gives a pipe that stays as silent as the real one, and then brings the same.
func (s *spool) feedLater() (Feed, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return Feed{}, err
	}
	over := make(chan struct{})
	go func() {
		defer writer.Close()
		select {
		case <-over:
		case <-s.ended:
			_, _ = io.Copy(writer, io.NewSectionReader(s.file, 0, maxSpool)) // it fails if the workload reads none
		}
	}()
	return Feed{File: reader, Close: func() bool {
		close(over)
		_ = reader.Close()
		return s.hasBegun() || s.hasEnded()
	}}, nil
}

func (s *spool) close() {
	s.stop()
	_ = s.file.Close()
	_ = os.Remove(s.file.Name()) // Windows removes no open file
}
