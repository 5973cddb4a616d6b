//go:build !linux

package tuner

import "syscall"

func detached() *syscall.SysProcAttr { return nil }
