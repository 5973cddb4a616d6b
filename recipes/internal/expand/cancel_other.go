//go:build !linux

package expand

import "os/exec"

// cancelWithChildren keeps the default, which ends the command alone.
func cancelWithChildren(*exec.Cmd) {}
