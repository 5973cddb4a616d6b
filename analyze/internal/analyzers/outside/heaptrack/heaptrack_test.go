package heaptrack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/read/heaptrack"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

// Site 0 is 16 bytes from grow, inlined into fill, through operator new. Site 1 is 256 bytes from main.
const (
	definitions = `v 10400 3
X ./app
s 4 /app
s 4 main
s 8 /s/app.c
s 4 grow
s 4 fill
s 1b operator new(unsigned long)
s 6 _start
i 1000 1 7
i 1010 1 2 3 14
i 1020 1 4 3 5 5 3 9
i 1030 1 6
t 1 0
t 2 1
t 3 2
t 4 3
a 10 4
a 100 2
`
	comments = "\n# strings: 7\n# ips: 4\n"
	closing  = "c 25\nR 3e2\n" + comments
)

func TestStacksAreNamedFromMainToTheCaller(t *testing.T) {
	h, err := heaptrack.Read(strings.NewReader(definitions + "+ 0\n+ 1\n- 1\n+ 0\n" + closing))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range h.Stacks() {
		got = append(got, fmt.Sprintf("%s at %s %+v", stackText(s), s.Where, s.Cost))
	}
	want := []string{
		"main at app.c:20 {Count:1 Bytes:256 Temporary:1 Live:0 AtPeak:256}",
		"grow < fill < main at app.c:5 {Count:2 Bytes:32 Temporary:0 Live:32 AtPeak:16}",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheExportHasFileLineAndModule(t *testing.T) {
	h, err := heaptrack.Read(strings.NewReader(definitions + "+ 0\n" + closing))
	if err != nil {
		t.Fatal(err)
	}
	section := resultOf(h, "h.zst", false, analyzer.Options{Charts: true, Export: "pprof"})
	profile := section.Charts[0].(chart.Flame).Profile
	var got []string
	for node := stacks.Node(1); int(node) < profile.Len(); node++ {
		frame := profile.Lookup(profile.Frame(node))
		got = append(got, fmt.Sprintf("%s %s:%d %s", frame.Function, frame.File, frame.Line, frame.Module.Path))
	}
	want := []string{"main /s/app.c:20 /app", "fill /s/app.c:9 /app", "grow /s/app.c:5 /app"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDoubtfulRecordingsGiveNoWrongMetric(t *testing.T) {
	for _, test := range []struct {
		text, code string
		killed     bool
		metrics    int
	}{
		{definitions + "+ 0\n", "allocations_cut", false, 0},
		{definitions + "+ 9\n" + closing, "allocations_lines_skipped", false, 0},
		{definitions + "- 0\n" + closing, "allocations_lines_skipped", false, 0},
		{definitions + closing, "allocations_empty", false, 5},
		{definitions + "+ 0\n" + closing, "allocations_killed", true, 4},
		{definitions + "c a\nR 3e2\n+ 0\n" + comments, "allocations_killed", false, 4},
		{strings.Replace(definitions, "./app", "/bin/bash run.sh", 1) + "+ 0\n" + closing, "allocations_launcher", false, 5},
	} {
		h, err := heaptrack.Read(strings.NewReader(test.text))
		if err != nil {
			t.Fatal(err)
		}
		s := resultOf(h, "h.zst", test.killed, analyzer.Options{})
		if first := s.Findings[0]; first.Code != test.code || !strings.Contains(first.Message, "h.zst") || len(s.Metrics) != test.metrics {
			t.Errorf("%s: got %+v and %d metrics", test.code, first, len(s.Metrics))
		}
	}
}

func TestPeakIsWhatEachSiteHeldThen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, sizes := definitions, [2]int64{16, 256}
		var live, atPeak [2]int64
		for _, step := range rapid.SliceOf(rapid.IntRange(0, 3)).Draw(t, "steps") {
			if at := step % 2; step < 2 {
				text, live[at] = text+fmt.Sprintln("+", at), live[at]+sizes[at]
			} else if live[at] > 0 {
				text, live[at] = text+fmt.Sprintln("-", at), live[at]-sizes[at]
			}
			if live[0]+live[1] > atPeak[0]+atPeak[1] {
				atPeak = live
			}
		}
		h, err := heaptrack.Read(strings.NewReader(text + closing))
		if err != nil {
			t.Fatal(err)
		}
		var got [2]int64
		for _, s := range h.Stacks() {
			got[map[string]int{"grow": 0, "main": 1}[functionOf(s)]] = s.AtPeak
		}
		if got != atPeak || h.Total.AtPeak != atPeak[0]+atPeak[1] || h.Total.Live != live[0]+live[1] {
			t.Fatalf("got %v and %+v, want %v at the peak and %v at the end", got, h.Total, atPeak, live)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(definitions + "+ 0\n+ 1\n- 1\n" + closing)
	f.Fuzz(func(t *testing.T, text string) {
		h, err := heaptrack.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		resultOf(h, "h", false, analyzer.Options{Charts: true})
		for _, m := range measures {
			var sum int64
			for _, s := range h.Stacks() {
				sum += m.of(s.Cost)
			}
			if sum != m.of(h.Total) || sum < 0 {
				t.Errorf("the stacks have %d %s, and the total is %d", sum, m.title, m.of(h.Total))
			}
		}
	})
}
