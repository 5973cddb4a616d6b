package journal

import (
	"os"
	"strconv"
	"strings"
)

// Process names a process for good: its id alone may be given out again.
type Process struct {
	PID     int    `json:"pid"`
	Started string `json:"started"` // in clock ticks since boot
}

// ProcessOf describes a running process.
func ProcessOf(pid int) Process {
	const state, startTime = 0, 19 // fields of /proc/PID/stat, after the name
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	text := string(data)
	fields := strings.Fields(text[strings.LastIndex(text, ")")+1:])
	if len(fields) <= startTime || fields[state] == "Z" {
		return Process{PID: pid}
	}
	return Process{PID: pid, Started: fields[startTime]}
}

// Alive reports whether the process still runs.
func (p Process) Alive() bool {
	if now := ProcessOf(p.PID); now.Started != "" {
		return now == p
	}
	return hidden(p.PID)
}
