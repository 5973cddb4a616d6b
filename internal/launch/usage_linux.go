package launch

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/monotonic"
)

// Now reads both clocks.
func Now() Instant { return Instant{Monotonic: monotonic.Now(), Wall: time.Now().UTC()} }

func usageOf(r *unix.Rusage) Usage {
	const kibibyte, block = 1024, 512
	return Usage{
		User: time.Duration(r.Utime.Nano()), System: time.Duration(r.Stime.Nano()),
		PeakRSS:     r.Maxrss * kibibyte,
		MinorFaults: r.Minflt, MajorFaults: r.Majflt,
		VoluntarySwitches: r.Nvcsw, InvoluntarySwitches: r.Nivcsw,
		ReadBytes: r.Inblock * block, WrittenBytes: r.Oublock * block,
	}
}

// plus adds other, times sign.
func (u Usage) plus(other Usage, sign int64) Usage {
	add := func(a, b int64) int64 { return max(0, a+sign*b) }
	return Usage{
		User:                time.Duration(add(int64(u.User), int64(other.User))),
		System:              time.Duration(add(int64(u.System), int64(other.System))),
		PeakRSS:             max(u.PeakRSS, sign*other.PeakRSS),
		MinorFaults:         add(u.MinorFaults, other.MinorFaults),
		MajorFaults:         add(u.MajorFaults, other.MajorFaults),
		VoluntarySwitches:   add(u.VoluntarySwitches, other.VoluntarySwitches),
		InvoluntarySwitches: add(u.InvoluntarySwitches, other.InvoluntarySwitches),
		ReadBytes:           add(u.ReadBytes, other.ReadBytes),
		WrittenBytes:        add(u.WrittenBytes, other.WrittenBytes),
	}
}

// since takes out what had been used before.
func (u Usage) since(before Usage) Usage { return u.plus(before, -1) }
