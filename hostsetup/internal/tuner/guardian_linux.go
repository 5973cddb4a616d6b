package tuner

import (
	"os"
	"syscall"
)

// detached puts the guardian in a session of its own, beyond a terminal's
// signals. Under sudo it is wholly root, so the workload cannot end it either.
func detached() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if os.Geteuid() == 0 && os.Getuid() != 0 {
		attributes.Credential = &syscall.Credential{}
	}
	return attributes
}
