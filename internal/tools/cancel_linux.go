package tools

import (
	"os/exec"
	"syscall"
)

// CancelWithChildren gives a command a process group of its own. Ctrl-C does not
// reach that, and cancelling ends the whole of a pipeline or a wrapper script.
func CancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if cmd.Cancel != nil { // it has no context if its program was not found
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
}
