package rundir

import "time"

// Captured is what captures add to an execution's line. Anything larger goes
// into files under CapturedDir.
type Captured struct {
	Counters    []Counter     `json:"counters,omitempty"`
	Unavailable []Unavailable `json:"unavailable,omitempty"`
	Notes       []Note        `json:"notes,omitempty"`
	// Missing names data that a capture needed and did not get. It fails the
	// execution.
	Missing []string `json:"missing,omitempty"`
}

// Counter is one event after an execution, as the kernel gave it.
type Counter struct {
	Event string `json:"event"`
	Count uint64 `json:"count"`
	// Enabled and Running differ when the kernel multiplexed the counter.
	Enabled time.Duration `json:"enabled"`
	Running time.Duration `json:"running"`
}

// Unavailable says why something was not measured, and what would help.
type Unavailable struct {
	Name   string `json:"name"`
	State  string `json:"state"` // unsupported, denied or not_counted
	Reason string `json:"reason"`
	Remedy string `json:"remedy,omitempty"`
}
