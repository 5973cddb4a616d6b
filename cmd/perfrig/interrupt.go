package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// patience is how long perfrig may take to end after Ctrl-C before it says so, or gives work up.
const patience = 200 * time.Millisecond

// interruptible returns a context that the first Ctrl-C, Ctrl-\, SIGTERM or SIGHUP cancels.
// A second one ends perfrig at once.
func interruptible() (context.Context, context.CancelFunc) {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // asking for it would undo nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	// SIGQUIT is never given back, since Go would answer it with a dump of all goroutines.
	quits := make(chan os.Signal, 2)
	signal.Notify(quits, syscall.SIGQUIT)
	go func() {
		select {
		case <-quits:
		case <-ctx.Done():
		}
		stop()
		time.AfterFunc(patience, func() { say("perfrig: interrupted, and finishing up; Ctrl-C again ends it at once") })
		<-quits
		os.Exit(exitInterrupted)
	}()
	return ctx, stop
}

// endPromptly is for a command that only reads. Ctrl-C ends it, whatever it is waiting for.
func endPromptly(cmd *cobra.Command) {
	work := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return promptly(cmd.Context(), func() error { return work(cmd, args) })
	}
}

// promptly does not wait for work that is slow to notice that ctx is cancelled. Such work cannot
// remove its temporary files, so they are made in a folder that can be removed for it.
func promptly(ctx context.Context, work func() error) error {
	if temporary, err := os.MkdirTemp("", "perfrig-"); err == nil {
		defer os.RemoveAll(temporary)
		_ = os.Setenv("TMPDIR", temporary)
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(patience / 2):
		return ctx.Err()
	}
}
