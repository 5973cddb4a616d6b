package frames

import (
	"compress/gzip"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

// digestYardstick is how many times as long as md5sum over the unpacked trace
// AnyPS5's own digest was measured to take.
const digestYardstick = 71

// cost is the best of several executions.
type cost struct{ wall, cpu, peakMiB float64 }

func (c *cost) measure(b *testing.B, words ...string) {
	b.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	before := b.Elapsed()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", words, err, out)
	}
	state := cmd.ProcessState
	c.wall, c.cpu = min(c.wall, (b.Elapsed()-before).Seconds()), min(c.cpu, (state.UserTime()+state.SystemTime()).Seconds())
	c.peakMiB = max(c.peakMiB, float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
}

// record writes a game of about that many events in gzip, and also to plain.
func record(b *testing.B, events int, plain io.Writer) string {
	b.Helper()
	const draws, eventsPerFrame = 100, 410
	g := game{frames: events/eventsPerFrame + 1, draws: draws, stall: 40e6, faults: map[int]fault{}}
	for frame := 7; frame < g.frames; frame += 41 {
		g.faults[frame] = compile + fault(frame%5)
	}
	dir := b.TempDir()
	write(b, dir, "aps5-summary.jsonl", g.summaryLine())
	file, err := os.Create(filepath.Join(dir, traceName+".gz"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	packed, _ := gzip.NewWriterLevel(file, 4)
	if written := g.write(io.MultiWriter(packed, plain)); written < events || packed.Close() != nil {
		b.Fatalf("wrote %d events of %d", written, events)
	}
	return file.Name()
}

// BenchmarkTargetFrameTrace wants, for 1.2 million events in gzip: 20 times the
// digest's speed, under 150 MiB, no more time for 50 frames than for 5, and at
// most 12 times the time for ten times the events.
func BenchmarkTargetFrameTrace(b *testing.B) {
	md5sum, dir := testenv.Program(b, "md5sum"), b.TempDir()
	perfrig := filepath.Join(dir, "perfrig")
	if out, err := exec.Command(testenv.Program(b, "go"), "build", "-o", perfrig, "github.com/perfrig/perfrig/cmd/perfrig").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	plain, err := os.Create(filepath.Join(dir, "plain.json"))
	if err != nil {
		b.Fatal(err)
	}
	defer plain.Close()
	trace, tenfold := record(b, 1_200_000, plain), record(b, 12_000_000, io.Discard)

	none := cost{wall: math.Inf(1), cpu: math.Inf(1)}
	hash, five, fifty, large := none, none, none, none
	for b.Loop() {
		for round := range 6 {
			hash.measure(b, md5sum, plain.Name())
			five.measure(b, perfrig, "analyze", trace)
			fifty.measure(b, perfrig, "analyze", "--frames", "50", trace)
			if round%2 == 0 {
				large.measure(b, perfrig, "analyze", tenfold)
			}
		}
	}
	b.ReportMetric(digestYardstick*hash.wall/five.wall, "x-digest")
	b.ReportMetric(digestYardstick*hash.cpu/five.cpu, "x-digest-cpu")
	b.ReportMetric(max(five.peakMiB, fifty.peakMiB), "peak-MiB")
	b.ReportMetric(fifty.wall/five.wall, "50-frames/5")
	b.ReportMetric(fifty.cpu/five.cpu, "50-frames/5-cpu")
	b.ReportMetric(large.wall/five.wall, "tenfold/once")
	b.ReportMetric(large.cpu/five.cpu, "tenfold/once-cpu")
	b.ReportMetric(five.cpu, "cpu-s")
}
