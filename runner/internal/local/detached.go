package local

import (
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/rundir"
)

// dropDetachedCounts withdraws the counts of a tree that ran for far longer than its events
// were on. The kernel takes them off a process that gains rights at exec, and does not say so.
func dropDetachedCounts(record *rundir.Execution) {
	ofHost := func(c rundir.Counter) bool { return c.System }
	own := slices.DeleteFunc(slices.Clone(record.Counters), ofHost)
	if _, known := record.Times.CPU(); !known || len(own) == 0 {
		return
	}
	// A third of a brief process's time goes uncounted, in its start and exit. If no tick hits it, all that is
	// user time.
	least := *record.Times.User/2 + *record.Times.System/4 - 20*time.Millisecond
	if slices.ContainsFunc(own, func(c rundir.Counter) bool { return c.Enabled >= least }) {
		return
	}
	for _, counter := range own {
		missing := rundir.Unavailable{
			Name: counter.Event, State: "not_counted", Reason: "it was on for only a part of the CPU time",
		}
		if !slices.Contains(record.Unavailable, missing) {
			record.Unavailable = append(record.Unavailable, missing)
		}
	}
	record.Counters = slices.DeleteFunc(record.Counters, func(c rundir.Counter) bool { return !ofHost(c) })
	record.Notes = append(record.Notes, rundir.Note{
		Code: "counters_detached", Warning: true,
		Message: "much of the CPU time was neither counted nor sampled: " +
			"the kernel hides a program that gains rights, as sudo does, or whose file cannot be read",
		Next: "take sudo out of the command and use sudo perfrig with --as-root, or measure a copy without the " +
			"set-uid bit or capabilities",
	})
}
