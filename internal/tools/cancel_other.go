//go:build !linux

package tools

import "os/exec"

// CancelWithChildren keeps the default, which ends the command alone.
func CancelWithChildren(*exec.Cmd) {}
