package knobs

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// canDisableASLR tries it on this thread, since container runtimes forbid it.
func canDisableASLR() error {
	const query, noRandomize = 0xffffffff, 0x40000
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	persona, _, _ := unix.RawSyscall(unix.SYS_PERSONALITY, query, 0, 0)
	if _, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, persona|noRandomize, 0, 0); errno != 0 {
		return lacks("personality(2) is refused here (%v), as under a container's seccomp profile", errno)
	}
	_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, persona, 0, 0)
	return nil
}
