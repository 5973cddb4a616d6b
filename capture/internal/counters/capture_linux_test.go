package counters

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/capture/internal/probetest"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

func counter(t testing.TB, result probetest.Result, event string) rundir.Counter {
	t.Helper()
	at := slices.IndexFunc(result.Counters, func(c rundir.Counter) bool { return c.Event == event })
	if at < 0 {
		t.Fatalf("no %s in %+v", event, result.Captured)
	}
	return result.Counters[at]
}

func expectMissing(t *testing.T, result probetest.Result, event, state, remedy string) {
	t.Helper()
	counted := slices.ContainsFunc(result.Counters, func(c rundir.Counter) bool { return c.Event == event })
	if counted || !slices.ContainsFunc(result.Unavailable, func(u rundir.Unavailable) bool {
		return u.Name == event && u.State == state && strings.Contains(u.Remedy, remedy)
	}) {
		t.Errorf("want %s %s with the remedy %q, got %+v", event, state, remedy, result.Captured)
	}
}

// needsCounting skips where even a process's own software events are denied.
func needsCounting(t testing.TB) {
	if result := probetest.Run(t, Kind(), nil, "true"); len(result.Counters) == 0 {
		testenv.Skip(t, "needs perf events: %+v", result.Unavailable[0])
	}
}

func TestChildrenAreCountedAsByPerf(t *testing.T) {
	needsCounting(t)
	const script = "for i in 1 2 3 4 5 6 7 8; do dd if=/dev/zero of=/dev/null bs=1M count=1 status=none; done"
	output, err := exec.Command(testenv.Program(t, "perf"), "stat", "-x,", "-e", "page-faults", "sh", "-c", script).CombinedOutput()
	want, _ := strconv.ParseFloat(strings.Split(string(output), ",")[0], 64)
	if err != nil || want == 0 {
		t.Fatalf("perf: %v\n%s", err, output)
	}
	if got := float64(counter(t, probetest.Run(t, Kind(), nil, "sh", "-c", script), "page-faults").Count); got < 0.95*want || got > 1.05*want {
		t.Errorf("%v page faults, and perf counts %v", got, want)
	}
}

func TestWhatOnlyTheHostCanJudgeFailsItsCheck(t *testing.T) {
	capture, err := Kind().New(parse(t, `{"events": "no_such_event"}`))
	testenv.Must(t, err)
	if err := capture.Check(nil); err == nil || !strings.Contains(err.Error(), "no such event") {
		t.Errorf("got %v", err)
	}
}

// touch faults in so many fresh pages.
func touch(t *testing.T, pages int) {
	memory, err := unix.Mmap(-1, 0, pages*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Error(err)
		return
	}
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE)
	for page := range pages {
		memory[page*os.Getpagesize()] = 1
	}
	_ = unix.Munmap(memory)
}

func TestEveryThreadOfARunningProcessIsCountedOnce(t *testing.T) {
	needsCounting(t)
	const threads, pages = 4, 5000
	ready, begin, done := make(chan bool), make(chan bool), make(chan bool)
	for range threads {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			ready <- true
			<-begin
			touch(t, pages)
			done <- true
		}()
		<-ready
	}
	result := probetest.Watch(t, Kind(), nil, probe.Target{PID: os.Getpid(), Running: true}, func() {
		close(begin)
		for range threads {
			<-done
		}
	})
	if got := counter(t, result, "page-faults").Count; got < threads*pages || got > threads*pages+2000 {
		t.Errorf("%d page faults, want %d", got, threads*pages)
	}
}

func TestEventsThatNeverRanAreNotZero(t *testing.T) {
	never, slept := rundir.Counter{Event: "cycles", Enabled: 9}, rundir.Counter{Event: "cycles"}
	for _, c := range []struct {
		name     string
		counters []rundir.Counter
		running  bool
		kept     int
	}{
		{"never scheduled", []rundir.Counter{never}, true, 0},
		{"never started", []rundir.Counter{slept}, false, 0},
		{"a sleeping process", []rundir.Counter{slept}, true, 1},
		{"on the other kind of core", []rundir.Counter{never, {Event: "cycles", Enabled: 9, Running: 9}}, false, 2},
	} {
		kept, idle := settle(c.counters, probe.Target{PID: 7, Running: c.running})
		if len(kept) != c.kept || len(idle) != len(c.counters)-c.kept {
			t.Errorf("%s: kept %v, refused %v", c.name, kept, idle)
		}
	}
}

func TestAnIntervalFollowsTheWholeTree(t *testing.T) {
	needsCounting(t)
	// Each dd holds its 32 MiB block for its reader, who goes on only once all three blocks are filled.
	const script = `cd "$0"; for i in 1 2 3; do dd if=/dev/zero bs=32M count=1 status=none | (
		dd bs=1 count=1 status=none >$i; until [ -s 1 ] && [ -s 2 ] && [ -s 3 ]; do sleep 0.05; done; sleep 0.7; cat >/dev/null
	) & done; wait; sleep 0.6`
	result := probetest.Run(t, Kind(), parse(t, `{"interval": "20ms"}`), "sh", "-c", script, t.TempDir())
	text, err := os.ReadFile(filepath.Join(result.Folder, rundir.CapturedDir, rundir.IntervalsFile))
	if err != nil {
		t.Fatal(err)
	}
	var peak, written int64
	var last rundir.Moment
	for line := range bytes.Lines(text) {
		last = rundir.Moment{}
		if err := json.Unmarshal(line, &last); err != nil {
			t.Fatal(err)
		}
		if last.Tree != nil {
			peak, written = max(peak, last.Tree.RSS>>20), max(written, last.Tree.IO.Written>>20)
		}
	}
	if peak < 96 || peak > 128 || written != 2*96 {
		t.Errorf("peak %d MiB, want 96 and the programs; wrote %d MiB, want 192", peak, written)
	}
	if !slices.Equal(last.Counters, result.Counters) || last.Time < 1300*time.Millisecond {
		t.Errorf("the last moment is %+v, and the totals are %+v", last, result.Counters)
	}
}

// BenchmarkTargetCountingCost shows what the default counters add to a script
// that does little but start processes.
func BenchmarkTargetCountingCost(b *testing.B) {
	needsCounting(b)
	const script = "i=0; while [ $i -lt 300 ]; do /bin/true; i=$((i+1)); done"
	idle := probe.Kind{New: func(probe.Options) (probe.Capture, error) { return uncounted{}, nil }}
	var ratios []float64
	for round := range 60 {
		kinds, walls := []probe.Kind{idle, Kind()}, [2]float64{}
		for _, i := range []int{round % 2, 1 - round%2} {
			walls[i] = probetest.Run(b, kinds[i], nil, "sh", "-c", script).Wall.Seconds()
		}
		ratios = append(ratios, walls[1]/walls[0])
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "x-uncounted")
}

type uncounted struct{ probe.Idle }

func (uncounted) Collect(context.Context, *rundir.Captured) error { return nil }
