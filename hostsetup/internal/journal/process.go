package journal

import (
	"os"
	"strconv"

	"github.com/perfrig/perfrig/internal/procstat"
)

// Process names a process for good: its id alone may be given out again.
type Process struct {
	PID     int    `json:"pid"`
	Started string `json:"started"` // in clock ticks since boot
}

// ProcessOf describes a running process.
func ProcessOf(pid int) Process {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	stat, found := procstat.Parse(string(text))
	if !found || stat.Zombie {
		return Process{PID: pid}
	}
	return Process{PID: pid, Started: strconv.FormatInt(stat.Started, 10)}
}

// Alive reports whether the process still runs.
func (p Process) Alive() bool {
	if now := ProcessOf(p.PID); now.Started != "" {
		return now == p
	}
	return hidden(p.PID)
}
