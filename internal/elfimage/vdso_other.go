//go:build !linux

package elfimage

import (
	"debug/elf"
	"errors"
)

// VDSO exists only on Linux.
func VDSO() (*elf.File, error) { return nil, errors.New("the vdso needs Linux") }
