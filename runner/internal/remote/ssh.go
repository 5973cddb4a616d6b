package remote

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/perfrig/perfrig/internal/tools"
	"github.com/perfrig/perfrig/runner/internal/stdin"
)

//go:embed bootstrap.sh
var bootstrap string

// connection is one ssh, which does all that a host needs: a second login
// would cost time, and maybe a second password.
type connection struct {
	stdin  io.WriteCloser
	out    *sender
	source *watched
	stdout *bufio.Reader
	advice string // ends the error of a perfrig that did not start there
	boot   string
}

// SSH is what all hosts of a run get.
type SSH struct {
	Binaries Binaries
	Files    Files
	Input    *stdin.Source // is needed by a request that has one
	Turns    *Turns        // may be nil
}

// sshOptions ask for no terminal, and set aside a RemoteCommand of the user's, beside which ssh takes no command.
const sshOptions = "-ToRemoteCommand=none"

// Ask carries a request out on a host. Cancelling ctx closes the far side's
// input, upon which it stops and hands over what it has.
func (s SSH) Ask(ctx context.Context, target Target, request Request, to Listener) error {
	if _, err := exec.LookPath("ssh"); err != nil {
		return errors.New("there is no ssh on the PATH; install OpenSSH's client")
	}
	alive, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	// Ctrl-C reaches all of the terminal's foreground group, in which ssh must
	// stay to ask for a password. It keeps ignoring what it starts out ignoring.
	const script = `trap "" INT QUIT; exec ssh "$@"`
	cmd := exec.CommandContext(alive, "/bin/sh", "-c", script, "ssh", sshOptions, "--", target.Name, loginCommand())
	tools.TieInForeground(cmd)
	var complaints tools.Complaints
	cmd.Stderr, cmd.WaitDelay = &complaints, time.Second
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	s.Binaries.hashAhead()
	hangUp := func() { kill(); _, _ = stdin.Close(), stdout.Close() } // a shared connection's master may hold the other ends
	var silent atomic.Bool
	giveUp := func() {
		silent.Store(true)
		hangUp()
	}
	c := &connection{stdin: stdin, out: newSender(stdin), source: &watched{from: stdout, giveUp: giveUp}}
	c.stdout = bufio.NewReaderSize(c.source, 64<<10)

	early := context.AfterFunc(ctx, hangUp)
	err = c.install(s.Binaries)
	if early(); err == nil {
		defer context.AfterFunc(ctx, func() { _ = stdin.Close(); time.AfterFunc(farewell, hangUp) })()
		err = s.converse(ctx, c, request, to)
	}
	_ = stdin.Close()
	defer time.AfterFunc(2*time.Second, kill).Stop()
	exit := cmd.Wait()
	switch {
	case silent.Load():
		return fmt.Errorf("the host did not answer for %s", silence)
	case errors.Is(err, errCut):
		return fmt.Errorf("%w: %s%s",
			errCut, cmp.Or(complaints.String(), fmt.Sprint("ssh: ", cmp.Or(exit, io.EOF))), c.advice)
	}
	return err
}

var errCut = errors.New("the connection ended")

func loginCommand() string {
	var statements []string
	for line := range strings.Lines(bootstrap) {
		if !strings.HasPrefix(line, "#") {
			statements = append(statements, strings.TrimSpace(line))
		}
	}
	return "sh -c '" + strings.Join(statements, " ") + "'"
}

// install talks to bootstrap.sh until perfrig answers in its place.
func (c *connection) install(binaries Binaries) error {
	var system, machine string
	for { // a login script may print first
		line, err := readLine(c.stdout, 1<<20)
		if err != nil {
			return errCut
		}
		if _, err := fmt.Sscanf(string(line), "perfrig-host %s %s", &system, &machine); err == nil {
			break
		}
	}
	c.source.patience = 5 * silence // the copy may be slow
	program, err := binaries.choose(system, machine)
	if err != nil {
		return err
	}
	identity, err := program.identity()
	if err != nil {
		return err
	}
	fmt.Fprintln(c.stdin, identity)
	if line, _ := readLine(c.stdout, 1<<20); string(line) == "perfrig-missing\n" && program.copyTo(c.stdin) != nil {
		return errCut
	}
	hello, err := receive(c.stdout)
	if err != nil {
		c.advice = program.advice()
		return errCut
	}
	if hello.Hello != protocol {
		return fmt.Errorf("%s is another version of perfrig than this one", program.path)
	}
	c.source.patience = silence
	c.boot = hello.Boot
	return nil
}

func (s SSH) converse(ctx context.Context, c *connection, request Request, to Listener) error {
	defer c.out.beat()()
	done, err := s.Turns.take(ctx, c.boot)
	if err != nil {
		return err
	}
	defer done()
	sending, stop := context.WithCancel(ctx)
	defer stop()
	unsent := make(chan error, 1)
	go func() {
		if err := s.send(sending, c.out, request); err != nil && sending.Err() == nil {
			unsent <- err
			_ = c.stdin.Close()
		}
	}()
	err = c.listen(to)
	select {
	case fault := <-unsent:
		return fmt.Errorf("cannot send the files (%w): %w", fault, err)
	default:
		return err
	}
}

// send passes over a fault in sending a message, which shows on the reading side.
func (s SSH) send(ctx context.Context, out *sender, request Request) error {
	err := s.Files.each(out.sendFile)
	if err == nil && request.Input == InputSent {
		err = sendInput(ctx, s.Input, out.sendFile)
	}
	if err != nil {
		return err
	}
	_ = out.send(message{Request: &request})
	if request.Input == InputLate {
		err = sendInput(ctx, s.Input, out.sendFile)
		_ = out.send(message{})
	}
	return err
}

func (c *connection) listen(to Listener) error {
	for {
		m, err := receive(c.stdout)
		if err != nil {
			return errCut
		}
		if m.File != nil {
			if err := store(to.Folder(), m.File, c.stdout); errors.Is(err, io.EOF) {
				return errCut
			} else if err != nil {
				return err
			}
		}
		if last, err := dispatch(m, to); last {
			return err
		}
		if m.Delivery != nil && m.Delivery.WantsReceipt {
			_ = c.out.send(message{Receipt: true}) // after Ctrl-C the host waits for none
		}
	}
}
