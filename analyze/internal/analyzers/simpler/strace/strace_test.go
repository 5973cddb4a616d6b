package strace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func span(inv int, name string, start, length int64) string {
	attributes := ""
	if strings.Contains(name, "device_wall") {
		attributes = "clk=dev"
	}
	return fmt.Sprintf("[mono_ns=%d][T0x1][TIMING] f: [STRACE] v=1 pid=7 tid=7 inv=%d hid=AB12cd depth=0 name=%s ts=%d dur=%d %s", start+length, inv, name, start, length, attributes)
}

func logOf(lines ...string) *Log {
	l := New()
	for _, line := range lines {
		l.Add(AppendMarkers(nil, []byte(line)))
	}
	return l
}

func seriesIn(l *Log) []*series {
	l.findSeries()
	return l.series
}

func oneRound(root string, host, device, orch, sched int64) []string {
	wall := root + deviceWallSuffix
	return []string{span(1, wall, 0, device), span(1, wall+".orch", 0, orch), span(1, wall+".sched", 10, sched), span(1, root, 5000, host)}
}

func TestEveryGenerationOfNamesGivesTheSameRound(t *testing.T) {
	for _, root := range []string{"chip.run", "simpler_run", "run_prepared"} {
		l := logOf(append(oneRound(root, 900, 700, 4, 300), span(1, "node.submit", 1, 1), span(1, "l3.submit", 1, 1), span(0, "simpler_prewarm.build", 1, 1))...)
		all := seriesIn(l)
		if len(all) != 1 || len(all[0].rounds) != 1 || all[0].rounds[0].times != [figureCount]int64{900, 700, 310, 4, 300} || len(all[0].rounds[0].spans) != 4 {
			t.Errorf("%s: %+v", root, all[0].rounds)
		}
	}
}

func TestSaysWhereTheTimeGoes(t *testing.T) {
	for want, times := range map[string][4]int64{
		"aicpu_bound": {1000, 900, 790, 800}, "host_bound": {1000, 200, 10, 150}, "device_fixed_cost": {1000, 900, 10, 150}, "task_bound": {1000, 900, 10, 800},
	} {
		findings := logOf(oneRound("chip.run", times[0], times[1], times[2], times[3])...).Results(0, analyzer.Options{})[0].Findings
		findings = slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Code == "single_round" })
		if len(findings) != 1 || findings[0].Code != want {
			t.Errorf("%v: got %v, want only %s", times, findings, want)
		}
	}
}

func TestWarmupIsLeftOutOfTheStatisticsButListed(t *testing.T) {
	l := logOf(span(1, "chip.run", 0, 9000), span(2, "chip.run", 0, 100), span(3, "chip.run", 0, 300))
	for warmup, want := range []float64{300, 200, 300} {
		s := l.Results(warmup, analyzer.Options{})[0]
		if s.Metrics[0].Value != want || len(s.Tables[2].Rows) != 3 {
			t.Errorf("warm-up %d: median %v of %d listed, want %v of 3", warmup, s.Metrics[0].Value, len(s.Tables[2].Rows), want)
		}
	}
	if s := l.Results(5, analyzer.Options{})[0]; len(s.Metrics) > 0 || s.Findings[0].Code != "only_warmup" {
		t.Errorf("all warm-up: %v, %v", s.Metrics, s.Findings)
	}
}

func TestALaterProcessWithTheSamePidIsNotTheSameRound(t *testing.T) {
	l := logOf(span(1, "chip.run", 1000, 50))
	l.BeginCase("T::again")
	l.Add(AppendMarkers(nil, []byte(span(1, "chip.run", 9000, 70))))
	if all := seriesIn(l); len(all) != 2 || all[1].rounds[0].times[hostTime] != 70 {
		t.Errorf("%d series", len(all))
	}
}

func TestDamageNeverChangesANumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lengths := rapid.SliceOfN(rapid.Int64Range(1, 1e12), 1, 6).Draw(t, "lengths")
		text, whole := span(0, "chip.prewarm.build", 1, 1)+"\n", 0
		for i, length := range lengths {
			line := span(i+1, "chip.run", 1e6, length)
			switch rapid.IntRange(0, 3).Draw(t, "damage") {
			case 0:
				line = line[:rapid.IntRange(0, len(line)-2).Draw(t, "cut")]
				whole--
			case 1:
				line += "\n" + line
			}
			text, whole = text+line+rapid.SampledFrom([]string{"\n", ""}).Draw(t, "end"), whole+1
		}
		found := 0
		for _, s := range seriesIn(logOf(strings.Split(text, "\n")...)) {
			for _, r := range s.rounds {
				if found++; r.times[hostTime] != lengths[r.inv-1] {
					t.Fatalf("inv %d took %d, want %d", r.inv, r.times[hostTime], lengths[r.inv-1])
				}
			}
		}
		if found != whole {
			t.Fatalf("%d rounds, want %d", found, whole)
		}
	})
}

func TestSummaryAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Int64Range(0, rapid.Int64Range(1, 1e6).Draw(t, "most")), rapid.IntRange(1, 200).Draw(t, "least"), 300).Draw(t, "times")
		sorted, n := slices.Sorted(slices.Values(times)), len(times)
		got := summarize(times)
		if got.median != float64(sorted[(n-1)/2]+sorted[n/2])/2 || n > 20 && got.trimmedMean != mean(sorted[10:n-10]) {
			t.Fatalf("%+v of %v", got, sorted)
		}
	})
}

func FuzzLog(f *testing.F) {
	f.Add(strings.Join(oneRound("chip.run", 900, 700, 4, 300), "\n") + span(0, "ext.a%20b", 1, 2))
	f.Fuzz(func(t *testing.T, text string) {
		l := logOf(strings.Split(text, "\n")...)
		if sections := l.Results(1, analyzer.Options{Charts: true}); l.parsed+l.torn > strings.Count(text, "[STRACE]") || l.parsed > 0 && len(sections) == 0 {
			t.Errorf("%d parsed, %d torn, %d sections", l.parsed, l.torn, len(sections))
		}
		sources := l.Observed(true)
		drawn := len(spansOf(sources[0])) + len(spansOf(sources[1]))
		if want := l.parsed - l.repeated - l.surplus; drawn != want {
			t.Errorf("the timelines have %d spans of %d", drawn, want)
		}
	})
}
