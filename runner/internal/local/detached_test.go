package local

import (
	"testing"
	"time"

	"github.com/perfrig/perfrig/internal/rundir"
)

func TestCountsThatMissMuchOfTheCPUTimeAreWithdrawn(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		user, system, enabled time.Duration
		withdrawn             bool
	}{
		"a set-uid program":     {421 * ms, 0, 9 * time.Microsecond, true},
		"one that calls the OS": {0, 900 * ms, ms, true},
		"sudo for most of it":   {1000 * ms, 20 * ms, 400 * ms, true},
		"many short processes":  {900 * ms, 0, 600 * ms, false},
		"a slow exit":           {10 * ms, 900 * ms, 450 * ms, false},
		"true":                  {ms, 0, ms / 2, false},
	} {
		record := &rundir.Execution{Times: &rundir.Times{User: &c.user, System: &c.system}}
		record.Counters = []rundir.Counter{{Event: "page-faults", Enabled: c.enabled}, {Event: "power/energy-pkg/", Enabled: time.Hour, System: true}}
		dropDetachedCounts(record)
		lost := 0
		if c.withdrawn {
			lost = 1
		}
		if len(record.Counters) != 2-lost || !record.Counters[1-lost].System || len(record.Unavailable) != lost || len(record.Notes) != lost {
			t.Errorf("%s: got %+v", name, record.Captured)
		}
	}
}
