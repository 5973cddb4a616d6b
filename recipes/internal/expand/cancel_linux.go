package expand

import (
	"os/exec"
	"syscall"
)

// cancelWithChildren makes a time-out end the whole of a pipeline.
func cancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
