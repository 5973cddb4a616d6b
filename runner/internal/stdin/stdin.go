// Package stdin gives perfrig's own standard input to every execution of a run.
//
// A file is opened anew for each. A pipe can be read only once, so it is copied to a temporary file first.
// Waiting for that copy at the start would hang under CI systems and ssh, which leave a pipe open and never
// write to it. So while a pipe is silent the executions go ahead, and one that it interrupts is done again.
package stdin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/perfrig/perfrig/internal/resolved"
)

// Piped is the name of an input that came through a pipe.
const Piped = "(pipe)"

// Source is what the executions of a run read. The zero value is no input.
type Source struct {
	name   string
	file   *os.File // can be opened again
	direct *os.File // goes to the run's only execution as it is
	silent bool     // direct is a pipe that was open and empty at the start
	spool  *spool
	owned  *os.File
}

// Options say how a run uses its input.
type Options struct {
	// Once is true when there is a single execution, which can read a pipe while it is being written.
	Once bool
	// Earlier is the Name of the input of the run that is repeated or resumed.
	Earlier string
	// Say tells the user of a wait.
	Say func(string)
}

// Open takes over own, which may be nil. It refuses a repeat whose input is gone.
func Open(ctx context.Context, own *os.File, options Options) (*Source, error) {
	s := &Source{}
	if err := s.take(own, options); err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	err := s.matchEarlier(ctx, options.Earlier)
	if err == nil && s.spool != nil && s.spool.hasBegun() {
		err = s.spool.await(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Source) take(own *os.File, options Options) error {
	info, err := own.Stat()
	if err != nil || term.IsTerminal(int(own.Fd())) { // nil gives an error, and so does a closed input
		return nil
	}
	if info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
		return s.takePipe(own, options)
	}
	if null, err := os.Stat(os.DevNull); err == nil && os.SameFile(info, null) {
		return nil
	}
	if options.Once {
		s.direct = own
	} else if at, _ := own.Seek(0, io.SeekCurrent); at > 0 {
		return nil // it belongs to another reader, such as a shell's loop
	}
	s.file, s.name = own, nameOf(own)
	return nil
}

func (s *Source) takePipe(pipe *os.File, options Options) (err error) {
	holdsData, closed := stateOf(pipe)
	switch {
	case closed && !holdsData:
	case options.Once:
		s.direct, s.silent = pipe, !holdsData
		if holdsData {
			s.name = Piped
		}
	default:
		s.spool, err = startSpool(pipe, options.Say)
	}
	return err
}

// matchEarlier gives a repeat that has no input of its own the file that the earlier run read.
func (s *Source) matchEarlier(ctx context.Context, earlier string) (err error) {
	if earlier == "" || s.Name() != "" {
		return nil
	}
	if earlier != Piped {
		s.Close()
		*s = Source{name: earlier}
		if s.owned, err = os.Open(earlier); err != nil {
			const lost = "the earlier run read %s as its standard input: %w; give the input again with < FILE"
			return fmt.Errorf(lost, resolved.Quote(earlier), err)
		}
		s.file = s.owned
		return nil
	}
	if s.spool != nil {
		err = s.spool.await(ctx)
	}
	if err == nil && s.Name() == "" && !s.silent {
		err = errors.New("the earlier run read a pipe as its standard input, and this one has none; " +
			"give the input again")
	}
	return err
}

// Name is the path of the file, Piped, or empty as long as there has been no input.
func (s *Source) Name() string {
	if s.spool != nil && s.spool.hasBegun() {
		return Piped
	}
	if s.silent {
		if _, closed := stateOf(s.direct); closed {
			return Piped
		}
	}
	return s.name
}

// Streams reports whether an execution reads from a writer that is still at work.
func (s *Source) Streams() bool { return s.direct != nil && s.file == nil }

// Feed is the input of one execution.
type Feed struct {
	File *os.File // nil for none
	// Close reports whether the input arrived only during the execution, whose times then include the wait for it.
	Close func() (late bool)
}

// Feed opens the input for the next execution.
func (s *Source) Feed(ctx context.Context) (Feed, error) {
	if s.spool != nil {
		return s.spool.feed(ctx)
	}
	if s.direct != nil || s.file == nil {
		return Feed{File: s.direct, Close: func() bool { return false }}, nil
	}
	return FeedFrom(pathTo(s.file))
}

// FeedFrom opens a file for one execution.
func FeedFrom(path string) (Feed, error) {
	file, err := os.Open(path)
	return Feed{File: file, Close: func() bool { _ = file.Close(); return false }}, err
}

// Silent reports whether the input is a pipe that is open, and has had no data so far.
func (s *Source) Silent() bool { return s.spool != nil && !s.spool.hasEnded() && !s.spool.hasBegun() }

// AwaitEnd returns when a pipe has been read to its end. It says nothing, since a silent one may never end.
func (s *Source) AwaitEnd(ctx context.Context) error {
	if s.spool == nil {
		return nil
	}
	select {
	case <-s.spool.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Whole gives all of the input for sending elsewhere, or nil if there is none or the pipe is still silent.
// It needs a Source that is not for Once.
func (s *Source) Whole(ctx context.Context) (*io.SectionReader, error) {
	file := s.file
	if s.spool != nil && s.spool.hasBegun() {
		if err := s.spool.await(ctx); err != nil {
			return nil, err
		}
		file = s.spool.file
	}
	if file == nil {
		return nil, nil
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("standard input is the device %s, which cannot be sent", s.name)
	}
	return io.NewSectionReader(file, 0, info.Size()), nil
}

// Close stops reading, and removes the copy.
func (s *Source) Close() {
	if s.spool != nil {
		s.spool.close()
	}
	if s.owned != nil {
		_ = s.owned.Close()
	}
}

// pathTo names an open file so that opening it starts at the beginning, even if it has been removed.
func pathTo(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

func nameOf(file *os.File) string {
	name, err := os.Readlink(pathTo(file))
	if _, statErr := os.Stat(name); err != nil || statErr != nil {
		return Piped // as with a here-document, there is nothing that a repeat could open
	}
	return name
}
