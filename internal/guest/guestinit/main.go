//go:build linux

// Command guestinit is process 1 of a test guest. It mounts what a program
// expects, runs one command, prints the verdict and powers off.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/guest/job"
)

func main() {
	verdict := job.Passed
	if err := run(); err != nil {
		verdict = err.Error()
	}
	fmt.Fprintf(os.Stdout, "\n%s%s\n", job.Verdict, verdict)
	// This is tcdrain: powering off would lose what the serial line still holds.
	_ = unix.IoctlSetInt(int(os.Stdout.Fd()), unix.TCSBRK, 1)
	_ = unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF)
}

func run() error {
	text, err := os.ReadFile(job.File)
	if err != nil {
		return err
	}
	var todo job.Job
	if err := json.Unmarshal(text, &todo); err != nil {
		return err
	}
	if err := mount(); err != nil {
		return err
	}
	for _, path := range todo.Modules {
		image, err := os.ReadFile(path)
		if err == nil {
			err = unix.InitModule(image, "")
		}
		if err != nil {
			return fmt.Errorf("loading %s: %w", path, err)
		}
	}
	return execute(todo)
}

func mount() error {
	for _, m := range []struct{ kind, at string }{
		{"proc", "/proc"}, {"sysfs", "/sys"}, {"devtmpfs", "/dev"}, {"devpts", "/dev/pts"},
		{"cgroup2", "/sys/fs/cgroup"}, {"tracefs", "/sys/kernel/tracing"},
		{"tmpfs", "/tmp"}, {"tmpfs", "/run"}, {"tmpfs", "/var/tmp"},
	} {
		if err := os.MkdirAll(m.at, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(m.kind, m.at, m.kind, 0, ""); err != nil {
			return fmt.Errorf("mounting %s: %w", m.at, err)
		}
	}
	return nil
}

// execute waits for any child, since orphans come to process 1 and would
// otherwise stay in /proc as zombies.
func execute(todo job.Job) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	process, err := os.StartProcess(todo.Command[0], todo.Command, &os.ProcAttr{
		Dir: todo.Dir, Env: todo.Env, Files: []*os.File{null, os.Stdout, os.Stdout},
	})
	if err != nil {
		return err
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && err != unix.EINTR:
			return err
		case pid != process.Pid:
		case status.Signaled():
			return fmt.Errorf("killed by %v", status.Signal())
		case status.ExitStatus() != 0:
			return fmt.Errorf("exit status %d", status.ExitStatus())
		default:
			return nil
		}
	}
}
