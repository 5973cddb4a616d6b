package sudo

import (
	"fmt"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// become changes every thread.
func become(a account) error {
	if err := syscall.Setgroups(a.groups); err != nil {
		return err
	}
	if err := syscall.Setresgid(a.gid, a.gid, 0); err != nil {
		return err
	}
	return syscall.Setresuid(a.uid, a.uid, 0)
}

// IsRoot reports whether this process is root, or can be so again.
func IsRoot() bool {
	_, effective, saved := unix.Getresuid()
	return effective == 0 || saved == 0
}

func dropped() bool {
	_, effective, saved := unix.Getresuid()
	return effective != 0 && saved == 0
}

// AsRoot runs work as root if Drop gave that up, and otherwise as it is. Other
// goroutines, those that work starts too, stay the user.
func AsRoot(work func() error) error {
	if !dropped() {
		return work()
	}
	runtime.LockOSThread()
	uid, gid := unix.Geteuid(), unix.Getegid()
	defer unlockIf(func() error { return setThreadIDs(uid, gid) })
	if err := setThreadIDs(0, 0); err != nil {
		return fmt.Errorf("cannot become root again: %w", err)
	}
	return work()
}

// setThreadIDs goes round the library, which would change every thread.
func setThreadIDs(uid, gid int) error {
	const same = ^uintptr(0)
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESGID, same, uintptr(gid), same); errno != 0 {
		return errno
	}
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, same, uintptr(uid), same); errno != 0 {
		return errno
	}
	return nil
}

// Observing runs work with root's rights to count, sample and read, if Drop
// gave them up. Files that it makes and programs that it starts are the user's.
func Observing(work func() error) error {
	if !dropped() {
		return work()
	}
	runtime.LockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var before [2]unix.CapUserData
	if err := unix.Capget(&header, &before[0]); err != nil {
		runtime.UnlockOSThread()
		return fmt.Errorf("reading capabilities: %w", err)
	}
	defer unlockIf(func() error { return unix.Capset(&header, &before[0]) })
	raised := before
	// Before Linux 5.8, and at Debian's perf_event_paranoid of 3, only CAP_SYS_ADMIN opens counters.
	for _, right := range []int{unix.CAP_PERFMON, unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_IPC_LOCK, unix.CAP_SYSLOG, unix.CAP_DAC_READ_SEARCH} {
		raised[right/32].Effective |= 1 << (right % 32) & raised[right/32].Permitted
	}
	if err := unix.Capset(&header, &raised[0]); err != nil {
		return fmt.Errorf("raising capabilities: %w", err)
	}
	return work()
}

// unlockIf lets other goroutines use the thread only once it has lost its rights.
func unlockIf(lower func() error) {
	if lower() == nil {
		runtime.UnlockOSThread()
	}
}
