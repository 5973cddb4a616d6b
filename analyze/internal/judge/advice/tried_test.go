package advice

import (
	"testing"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
)

func TestANextStepIsNotWhatWasJustAskedFor(t *testing.T) {
	recipe := &resolved.Recipe{Series: []resolved.Series{{
		Key: resolved.Key{Pass: "loads"}, Warmup: 2, Precision: 1, Host: []resolved.Knob{{Name: "shield"}},
		Captures: []resolved.Capture{
			{Name: "wall"}, {Name: "allocations"},
			{Name: "samples", Options: map[string]any{"event": "page-faults", "rate": "20000"}},
		},
	}}}
	const same = "="
	for next, want := range map[string]string{
		"touch less; if this was a cold start, try --warmup 1":        "touch less",
		"--warmup 12 leaves the slow start out":                       same,
		"use a quiet host, or keep them away with --host shield=CPUS": "use a quiet host",
		"run with --host frequency=fixed, or improve the cooling":     same,
		"the capture wall tells which, and where":                     "",
		"it may leak; perfrig profile --pass allocations shows who":   "it may leak",
		"look for misses; --pass loads finds them":                    "look for misses",
		"use huge pages; --event page-faults shows where":             "use huge pages",
		"sample at a higher rate, such as --rate 10000":               "",
		"perfrig host check looks; --precision 2% runs on":            "perfrig host check looks",
		"the overhead tells; the pass loads records it":               "the overhead tells",
		"the pass loads-more gives the phases":                        same,
		"point --symbols to the binaries":                             "",
	} {
		if want == same {
			want = next
		}
		sections := []report.Section{{Findings: []report.Finding{{Next: next}}}}
		DropTried(sections, nil, nil)
		if got := sections[0].Findings[0].Next; got != next {
			t.Errorf("with nothing tried, %q became %q", next, got)
		}
		DropTried(sections, recipe, map[string]string{"symbols": "bin"})
		if got := sections[0].Findings[0].Next; got != want {
			t.Errorf("%q became %q, want %q", next, got, want)
		}
	}
}
