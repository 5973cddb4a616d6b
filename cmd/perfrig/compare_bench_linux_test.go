package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/testenv"
)

// changingLoad keeps from none to all CPUs busy, and more, changing several times a second.
func changingLoad(ctx context.Context, group *sync.WaitGroup) {
	var busy atomic.Int64
	workers := runtime.NumCPU() + 1
	for worker := range workers {
		group.Go(func() {
			for ctx.Err() == nil {
				if int64(worker) >= busy.Load() {
					time.Sleep(5 * time.Millisecond)
				}
			}
		})
	}
	group.Go(func() {
		for random := rand.New(rand.NewPCG(1, 1)); ctx.Err() == nil; {
			busy.Store(int64(random.IntN(workers + 1)))
			time.Sleep(time.Duration(20+random.IntN(200)) * time.Millisecond)
		}
	})
}

// A command against itself, 20 runs a side. The target is at most 30 alarms in
// 400 trials. hyperfine gives no verdict, so its times get Welch's test.
func BenchmarkTargetFalseAlarms(b *testing.B) {
	const trials, command = 400, "/bin/true"
	r, hyperfine := newRig(b), testenv.Program(b, "hyperfine")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.NumCPU() + 3))
	var load sync.WaitGroup
	ctx, stop := context.WithCancel(b.Context())
	defer load.Wait()
	defer stop()
	changingLoad(ctx, &load)
	var ours, theirs float64
	for b.Loop() {
		ours, theirs = 0, 0
		for range trials {
			changes := r.output(r.path, "bench", "-r", "20", command, command, "--quiet", "--out", "trial", "--table", "changes", "--format", "csv")
			_, row, found := strings.Cut(changes, ",wall_time,")
			if row, _, _ = strings.Cut(row, "\n"); !found || os.RemoveAll(filepath.Join(r.dir, "trial")) != nil {
				b.Fatal(changes)
			}
			if strings.Contains(row, ",better") || strings.Contains(row, ",worse") {
				ours++
			}
			r.output(hyperfine, "-N", "-r", "20", "--style", "none", "--export-json", "times.json", command, command)
			var export struct{ Results []struct{ Times []float64 } }
			if text, _ := os.ReadFile(filepath.Join(r.dir, "times.json")); json.Unmarshal(text, &export) != nil {
				b.Fatalf("hyperfine wrote %s", text)
			}
			if change := stats.Independent(export.Results[0].Times, export.Results[1].Times, stats.Alpha); change.Differs() && !change.Within(1) {
				theirs++
			}
		}
	}
	b.ReportMetric(ours, "alarms/400")
	b.ReportMetric(theirs, "hyperfine-alarms/400")
}

// The target is under 500 MiB, and a time that grows with the executions: ten
// times as many take about ten times as long.
func BenchmarkTargetManyExecutions(b *testing.B) {
	r := newRig(b)
	records := r.executions("command: /bin/true\nruns: 1\nvariants: {a: {}, b: {}}")
	repeat := func(count int) {
		var lines bytes.Buffer
		for i := range count {
			record := *records[i%2]
			record.ID, record.Round, record.Times = i+1, i/2+1, &rundir.Times{Wall: time.Duration(1e6 + i*7919%1e5)}
			_ = json.NewEncoder(&lines).Encode(record)
		}
		if err := os.WriteFile(filepath.Join(r.dir, "run1", rundir.ExecutionsFile), lines.Bytes(), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		repeat(10_000)
		few := r.took(r.path, "analyze", "run1")
		repeat(100_000)
		b.ReportMetric(r.took(r.path, "analyze", "run1")/few, "time-100k/10k")
		b.ReportMetric(r.peakOf(r.path, "analyze", "run1"), "MiB")
	}
}

// The target is memory that does not grow with the log.
func BenchmarkTargetMetricFromLargeLog(b *testing.B) {
	r := newRig(b)
	line := strings.Repeat("chatter ", 12)
	r.executions(fmt.Sprintf("command: yes %s | head -c 1000000000; echo; echo rate 5\ncapture: []\nmetrics: {rate: 'rate (\\d+)'}", line))
	for b.Loop() {
		b.ReportMetric(r.peakOf(r.path, "analyze", "run1", "--limit", "rate:min=5"), "MiB")
	}
}
