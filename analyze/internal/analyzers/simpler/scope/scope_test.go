package scope

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

const capacity = 1000

func file(version int, records ...string) string {
	return fmt.Sprintf(`{"version": %d, "task_window_max": [8, 8], "heap_max": [%[2]d, %[2]d], "tensormap_max": 8}`, version, capacity) + "\n" + strings.Join(records, "\n")
}

func record(phase string, tail, head int64) string {
	return fmt.Sprintf(`{"site": "a.cpp:1", "phase": %q, "ring": 1, "heap_start": %d, "heap_end": %d}`, phase, tail, head)
}

func TestWrappedAndUnwrappedPositionsGiveTheSamePeaks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tail, held, alloc := rapid.Int64Range(0, 5000).Draw(t, "tail"), rapid.Int64Range(0, 999).Draw(t, "held"), rapid.Int64Range(0, 999).Draw(t, "alloc")
		left := rapid.Int64Range(0, min(999, held+alloc)).Draw(t, "left")
		for version, wrap := range map[int]int64{4: capacity, 6: 1 << 40} {
			head := tail + held + alloc
			s, err := parse(strings.NewReader(file(version, record("begin", tail%wrap, (tail+held)%wrap), record("end", (head-left)%wrap, head%wrap))))
			if err != nil {
				t.Fatal(err)
			}
			g := s.gauges[slices.IndexFunc(s.gauges, func(g *gauge) bool { return g.resource == heap })]
			if size := g.sizeToTry(); g.highWater != held+alloc || g.occupancy != left || g.alloc != alloc || size <= 2*g.highWater || size&(size-1) != 0 {
				t.Fatalf("version %d: %+v, size %d", version, g, size)
			}
		}
	})
}

func TestReportsWhatItCouldNotUse(t *testing.T) {
	s, err := parse(strings.NewReader(file(7, record("end", 0, 0), record("begin", 0, 0), `{"site": "a.c`)))
	if err != nil {
		t.Fatal(err)
	}
	var codes []string
	section := s.result(true, false)
	for _, finding := range section.Findings {
		codes = append(codes, finding.Code)
	}
	if want := []string{"scope_version", "scopes_unreadable", "scopes_unpaired"}; !slices.Equal(codes, want) || len(section.Metrics) > 0 {
		t.Errorf("got %v and %v, want %v and no metric", codes, section.Metrics, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(file(6, record("begin", 0, 0), record("end", 0, 900)))
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parse(strings.NewReader(text)); err == nil {
			if section := s.result(true, false); len(section.Tables)+len(section.Unavailable) == 0 {
				t.Error("neither peaks nor a reason")
			}
			if records := 2*s.closed + s.strays + s.unclosed; records > strings.Count(text, "{")-1 {
				t.Errorf("%d records in %q", records, text)
			}
		}
	})
}
