package monitor

import (
	"fmt"
	"os"
	"testing"
	"testing/fstest"
	"time"

	"github.com/perfrig/perfrig/capture/internal/probe"
)

// task is a process with its own ticks, those of children it waited for, and one page.
type task struct{ pid, parent, own, waited int }

func fill(proc fstest.MapFS, tasks ...task) {
	clear(proc)
	for _, t := range tasks {
		stat := fmt.Sprintf("%d (a) b) S %d 0 0 0 0 0 0 0 0 0 %d 0 %d 0 20 0 2 0 0 0 1 0\n", t.pid, t.parent, t.own, t.waited)
		proc[fmt.Sprint(t.pid, "/stat")] = &fstest.MapFile{Data: []byte(stat)}
	}
}

func TestTimeIsKeptAndNeverCountedTwice(t *testing.T) {
	const launcher = 5
	proc := fstest.MapFS{}
	fill(proc, task{launcher, 1, 0, 0}, task{10, launcher, 0, 0})
	tree := watchTree(proc, probe.Target{PID: 10})
	for _, step := range []struct {
		name             string
		tasks            []task
		processes, ticks int
	}{
		{"descendants, and a stranger", []task{{10, launcher, 1, 0}, {11, 10, 2, 0}, {9, 11, 4, 0}, {50, 1, 99, 0}}, 3, 7},
		{"two generations were waited for", []task{{10, launcher, 1, 8}}, 1, 9},
		{"an orphan", []task{{10, launcher, 1, 8}, {13, launcher, 3, 0}}, 2, 12},
		{"the launcher waited for it", []task{{10, launcher, 2, 8}}, 1, 13},
	} {
		fill(proc, step.tasks...)
		got := tree.read()
		if got.Processes != step.processes || got.Threads != 2*step.processes || got.RSS != int64(step.processes*os.Getpagesize()) ||
			got.CPU != time.Duration(step.ticks)*10*time.Millisecond || got.IO != nil {
			t.Errorf("%s: got %+v", step.name, got)
		}
	}
	if fill(proc); tree.read() != nil {
		t.Error("an ended tree still has figures")
	}
}

func TestARunningProcessStartsFromZeroWithoutItsSiblings(t *testing.T) {
	proc := fstest.MapFS{}
	fill(proc, task{10, 5, 700, 0}, task{11, 10, 300, 0})
	tree := watchTree(proc, probe.Target{PID: 10, Running: true})
	fill(proc, task{10, 5, 701, 0}, task{11, 10, 302, 0}, task{12, 5, 50, 0})
	if got := tree.read(); got.Processes != 2 || got.CPU != 30*time.Millisecond {
		t.Errorf("got %+v", got)
	}
}
