package monitor

import (
	"time"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/load"
	"github.com/shirou/gopsutil/v3/mem"

	"github.com/perfrig/perfrig/internal/rundir"
)

// watchSystem returns a function that reads the whole host as one tree.
func watchSystem() func() *rundir.Tree {
	before, _ := busyTime()
	return func() *rundir.Tree {
		busy, known := busyTime()
		memory, memoryErr := mem.VirtualMemory()
		tasks, tasksErr := load.Misc()
		if !known || memoryErr != nil || tasksErr != nil {
			return nil
		}
		return &rundir.Tree{
			Processes: tasks.ProcsTotal, RSS: int64(memory.Total - memory.Available), CPU: busy - before,
		}
	}
}

func busyTime() (time.Duration, bool) {
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 {
		return 0, false
	}
	all := times[0]
	return time.Duration((all.User + all.Nice + all.System + all.Irq + all.Softirq) * float64(time.Second)), true
}
