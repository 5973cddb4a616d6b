package workloads

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/scoreline"
	"github.com/perfrig/perfrig/workloads/internal/trial"
)

func scores(t testing.TB, name string, options Options) []scoreline.Score {
	t.Helper()
	var out strings.Builder
	if err := Run(t.Context(), &out, name, options); err != nil {
		t.Fatal(err)
	}
	var all []scoreline.Score
	for line := range strings.Lines(out.String()) {
		if score, ok := scoreline.Parse(line); ok {
			all = append(all, score)
		}
	}
	if len(all) == 0 || !strings.Contains(out.String(), "expected bottleneck: ") {
		t.Fatalf("%s printed %q", name, out.String())
	}
	return all
}

func runEveryWorkload(t *testing.T) {
	for _, e := range catalog() {
		if e.prepare == nil || e.Name == "pagefault" && runtime.GOOS != "linux" {
			continue
		}
		options := Options{Iterations: 5}
		if e.size != nil {
			options.Size = map[string]string{"mmm": "1,8,37,261", "stream": "1KiB,100KiB"}[e.group]
			if e.group == "" && e.size.bytes {
				options.Size = "1KiB,100KiB"
			}
		}
		if e.group == "mmm" {
			options.Iterations = 2
		}
		for _, score := range scores(t, e.Name, options) {
			if score.Iterations != options.Iterations || score.Value <= 0 {
				t.Errorf("got %v", score)
			}
		}
	}
}

func TestEveryWorkloadComputesItsKnownAnswer(t *testing.T) { runEveryWorkload(t) }

func TestACheckNoticesWorkThatWasNotDone(t *testing.T) {
	for _, e := range catalog() {
		// stream-read changes nothing, so it can only notice a wrong sum.
		if e.prepare == nil || e.Name == "stream-read" {
			continue
		}
		setup := trial.Setup{Size: 9, Threads: 2}
		if e.size != nil && e.size.bytes {
			setup.Size = 4096
		}
		if ready, err := e.prepare(setup); err == nil && ready.Check(100_001) == nil {
			t.Errorf("%s passed its check without running", e.Name)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, c := range []struct {
		name    string
		options Options
		want    string
	}{
		{"memcopy", Options{}, `did you mean "memcpy"`},
		{"", Options{}, "no workload"},
		{"callchain", Options{Size: "1"}, "has no --size"},
		{"memcpy", Options{Threads: 2}, "has no --threads"},
		{"mmm", Options{Size: "1e9"}, "from 1 to 8192"},
		{"stream", Options{Size: "1MiB..4KiB"}, "small to large"},
		{"stream", Options{Size: "1KiB", Threads: 64}, "at least"},
		{"sleep", Options{Iterations: 1, Duration: 1}, "not both"},
	} {
		if err := Run(t.Context(), io.Discard, c.name, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %+v: got %v, want %q", c.name, c.options, err, c.want)
		}
	}
}

func TestCancellingEndsALongRun(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := Run(ctx, io.Discard, "callchain", Options{Iterations: 1e15}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestARangeHasTwoSizesToEachDoubling(t *testing.T) {
	s := workingSet("")
	if got, _ := s.parse("1KiB..4KiB,10000"); !slices.Equal(got, []int64{1024, 1536, 2048, 3072, 4096, 10000}) {
		t.Errorf("got %v", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.Int64Range(s.least, s.most).Draw(t, "first")
		last := rapid.Int64Range(first, s.most).Draw(t, "last")
		got, err := s.parse(s.format(first) + ".." + s.format(last))
		if err != nil || got[0] != first || got[len(got)-1] != last || !slices.IsSorted(got) || len(got) > 54 {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzSizesAndInstructions(f *testing.F) {
	f.Add("4KiB..1MiB,3")
	f.Add("add %r@+1, %r@-9; nop")
	f.Fuzz(func(t *testing.T, text string) {
		s := workingSet("")
		if sizes, err := s.parse(text); err == nil && (slices.Min(sizes) < s.least || slices.Max(sizes) > s.most) {
			t.Errorf("got %v", sizes)
		}
		if source, err := (Kernel{Arch: "amd64", Instructions: []string{text}, Count: 3}).Source(); err == nil && strings.Contains(source, "@") {
			t.Errorf("an @ is left in %s", source)
		}
	})
}

// BenchmarkTargetLadder wants vectorised/naive to be at least 10.
func BenchmarkTargetLadder(b *testing.B) {
	best := map[string]float64{}
	for b.Loop() {
		for range 3 {
			for _, score := range scores(b, "mmm", Options{}) {
				best[score.Workload] = max(best[score.Workload], score.Value)
			}
		}
	}
	for _, step := range []string{"loop-order", "tiled", "vectorised", "threaded"} {
		b.ReportMetric(best["mmm-"+step]/best["mmm-naive"], step+"/naive")
	}
}
