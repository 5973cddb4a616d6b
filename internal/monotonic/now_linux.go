// Package monotonic reads CLOCK_MONOTONIC, which the kernel's records and other processes share.
package monotonic

import (
	"time"

	"golang.org/x/sys/unix"
)

// Now gives the clock's reading.
func Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // it cannot fail
	return time.Duration(now.Nano())
}
