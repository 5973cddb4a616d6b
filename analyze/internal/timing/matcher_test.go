package timing

import (
	"math"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/units"
)

func TestNumbersWithCommasAreRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Int64Range(-1e15, 1e15).Draw(t, "number")
		if got, ok := parseNumber(units.Count(want)); !ok || got != float64(want) {
			t.Fatalf("%s is %v, %v", units.Count(want), got, ok)
		}
	})
}

func TestDoubtfulNumbersAreRefused(t *testing.T) {
	for _, text := range []string{"", ".", "1,5", "0,500", "1.234,5", "1.2.3", "nan", "inf", "1e300"} {
		if got, ok := parseNumber(text); ok {
			t.Errorf("%q is %v", text, got)
		}
	}
}

// The search for a literal must never hide a line that the pattern matches.
func FuzzMatcher(f *testing.F) {
	f.Add(`rate: ([\d,.]+)`, "rate: 1,234.5")
	f.Add(`(?i)a(\d)|b(\d)`, "B2 A1")
	f.Add(`\x{FFFD}(\d)`, "\xff1")
	f.Fuzz(func(t *testing.T, expression, line string) {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return
		}
		m := newMatcher(resolved.Metric{Pattern: expression}, pattern)
		m.try([]byte(line))
		if want := len(pattern.FindAllString(line, -1)); m.count+m.refused != want || math.IsNaN(m.sum) {
			t.Errorf("%d matches with the sum %v, want %d", m.count+m.refused, m.sum, want)
		}
	})
}
