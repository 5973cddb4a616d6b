//go:build !linux

package hostsetup

import "syscall"

func detached() *syscall.SysProcAttr { return nil }
