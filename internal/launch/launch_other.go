//go:build !linux

package launch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"syscall"
	"time"
)

// Supported says why processes cannot be launched on this system.
func Supported() error {
	return errors.New("running a workload needs Linux; analyze and compare work here")
}

// Launcher cannot start anything on this system.
type Launcher struct{}

// Warm does nothing.
func (*Launcher) Warm() {}

// Start fails.
func (*Launcher) Start(*Request) (int, error) { return 0, Supported() }

// CgroupHome finds none.
func CgroupHome(fs.FS, int) string { return "" }

// Family is empty.
func (*Launcher) Family() Family { return Family{} }

// Root is 0.
func (Family) Root() int { return 0 }

// Meter measures nothing.
func (Family) Meter() func() Usage { return func() Usage { return Usage{} } }

// Release does nothing.
func (*Launcher) Release() {}

// End does nothing.
func (*Launcher) End(Ending) {}

// Wait fails.
func (*Launcher) Wait() (Result, error) { return Result{}, Supported() }

// Close does nothing.
func (*Launcher) Close() {}

// SignalNamed knows no signal.
func SignalNamed(string) syscall.Signal { return 0 }

// Alive knows no process.
func Alive(int) bool { return false }

// Now knows only the wall clock.
func Now() Instant { return Instant{Wall: time.Now().UTC()} }

// Run executes a command that is not measured, with no input.
func Run(ctx context.Context, args, env []string, dir string, stdout, stderr io.Writer) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, dir, stdout, stderr, time.Second
	return cmd.Run()
}
