package streams

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	endOfFile  = 0x04 // Ctrl-D
	checkEvery = 20 * time.Millisecond
)

// enlarge lets a burst of output wait in the pipe rather than block the workload.
func enlarge(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, pipeSize) }

func (s *Streams) connectPTY(config Config) ([]*os.File, error) {
	blocking, terminal, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot open a pty: %w", err)
	}
	defer blocking.Close()
	s.Files = [3]*os.File{terminal, terminal, terminal}
	s.owned = append(s.owned, terminal)
	master, err := withDeadlines(blocking)
	if err != nil {
		return nil, err
	}
	source, restore, typed := config.Input, func() {}, false
	if source == nil && config.Terminal != nil {
		restore, typed = takeKeys(config.Terminal)
		if typed {
			source = config.Terminal
		}
	}
	changeModes(terminal, func(modes *unix.Termios) {
		modes.Oflag &^= unix.ONLCR // the log keeps plain line ends
		if !typed {
			modes.Lflag &^= unix.ECHO
		}
	})
	resize := func() {
		if config.Terminal == nil || pty.InheritSize(config.Terminal, terminal) != nil {
			_ = pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: 80})
		}
	}
	resize()

	ctx, cancel := context.WithCancel(context.Background())
	var passing sync.WaitGroup
	passing.Go(func() {
		passInput(ctx, source, master)
		keepEnded(ctx, master, terminal)
	})
	passing.Go(func() { onResize(ctx, resize) })
	s.release = func() {
		cancel()
		_ = master.SetWriteDeadline(time.Now())
		passing.Wait()
		restore()
	}
	return []*os.File{master}, nil
}

// withDeadlines returns a copy of a file whose reads and writes can be interrupted.
func withDeadlines(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

func changeModes(terminal *os.File, change func(*unix.Termios)) (restore func()) {
	fd := int(terminal.Fd())
	former, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return func() {}
	}
	modes := *former
	change(&modes)
	_ = unix.IoctlSetTermios(fd, unix.TCSETS, &modes)
	return func() { _ = unix.IoctlSetTermios(fd, unix.TCSETS, former) }
}

// takeKeys makes the user's terminal hand over each key as it is typed, except
// that Ctrl-C still interrupts perfrig. A background job must leave it alone.
func takeKeys(terminal *os.File) (restore func(), taken bool) {
	if group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP); err != nil || group != unix.Getpgrp() {
		return func() {}, false
	}
	return changeModes(terminal, func(modes *unix.Termios) {
		modes.Lflag &^= unix.ICANON | unix.ECHO | unix.IEXTEN
		modes.Iflag &^= unix.ICRNL
		modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 1, 0
	}), true
}

// passInput copies source to the pty, and then its end.
func passInput(ctx context.Context, source, master *os.File) {
	chunk, midLine := make([]byte, 1024), false
	for source != nil && ctx.Err() == nil {
		// A read could not be taken back, and would swallow a key meant for whatever runs next.
		if !readable(source, checkEvery) {
			continue
		}
		n, _ := source.Read(chunk)
		if n == 0 {
			break
		}
		midLine = chunk[n-1] != '\n'
		if _, err := master.Write(chunk[:n]); err != nil {
			return
		}
	}
	if midLine { // there, Ctrl-D only ends the line
		_, _ = master.Write([]byte{endOfFile})
	}
	_, _ = master.Write([]byte{endOfFile})
}

// keepEnded repeats the end of the input, since each Ctrl-D satisfies only one
// read. A program that takes single keys is left alone.
func keepEnded(ctx context.Context, master, terminal *os.File) {
	const repeatEvery = 100 * time.Millisecond
	for tick := time.Tick(repeatEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		modes, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
		if err == nil && modes.Lflag&unix.ICANON != 0 && !readable(terminal, 0) {
			_, _ = master.Write([]byte{endOfFile})
		}
	}
}

// readable reports whether a read would return at once, waiting up to patience for that.
func readable(file *os.File, patience time.Duration) bool {
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}, int(patience.Milliseconds()))
	return ready != 0 && !errors.Is(err, unix.EINTR)
}

func onResize(ctx context.Context, resize func()) {
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, unix.SIGWINCH)
	defer signal.Stop(changes)
	for {
		select {
		case <-changes:
			resize()
		case <-ctx.Done():
			return
		}
	}
}
