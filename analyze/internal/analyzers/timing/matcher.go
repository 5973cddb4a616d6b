package timing

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	// maxForMedian bounds memory, since only a median needs every value.
	maxForMedian = 1_000_000
	// maxMagnitude leaves room to square a value.
	maxMagnitude = 1e100
)

// matcher gathers one metric from the lines of one execution.
type matcher struct {
	resolved.Metric
	pattern *regexp.Regexp
	literal []byte // part of every match; far quicker to look for
	matches
}

type matches struct {
	count, refused                int
	first, last, sum, least, most float64
	values                        []float64
	firstRefused                  string
}

func newMatcher(metric resolved.Metric, pattern *regexp.Regexp) *matcher {
	m := &matcher{Metric: metric, pattern: pattern}
	tree, err := syntax.Parse(metric.Pattern, syntax.Perl)
	if err != nil || tree.Op != syntax.OpConcat {
		return m
	}
	for _, part := range tree.Sub {
		text := string(part.Rune)
		// The replacement character also matches any invalid byte.
		exact := part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 &&
			!strings.ContainsRune(text, utf8.RuneError)
		if exact && len(text) > len(m.literal) {
			m.literal = []byte(text)
		}
	}
	return m
}

func (m *matcher) try(line []byte) {
	if !bytes.Contains(line, m.literal) {
		return
	}
	for _, groups := range m.pattern.FindAllSubmatch(line, -1) {
		text := firstGroup(groups)
		if value, ok := m.parse(text); ok {
			m.add(value)
			continue
		}
		if m.refused == 0 {
			m.firstRefused = text[:min(len(text), 40)]
		}
		m.refused++
	}
}

// parse converts a number that brings its own unit, since many programs print 900ms and then 1.1s.
func (m *matcher) parse(text string) (float64, bool) {
	if value, ok := parseNumber(text); ok {
		return value, true
	}
	value, kind := parseQuantity(text)
	own, scale := analyzer.ModelUnit(m.Unit)
	return value / scale, kind != "" && kind == own && math.Abs(value) <= maxMagnitude
}

// remedy does not tell anyone to cut off a unit that may change from match to match.
func (m *matcher) remedy() string {
	if _, kind := parseQuantity(m.firstRefused); kind == report.Nanoseconds || kind == report.Bytes {
		return "give the metric a unit of that kind, such as unit: ms or unit: MiB, and each match is converted"
	}
	return "let the pattern's first group match only the number"
}

// parseQuantity reads a number with a unit as the report would hold it. For other text the unit is empty.
func parseQuantity(text string) (value float64, unit string) {
	text = strings.TrimRight(strings.TrimSpace(text), ".,")
	value, unit, _ = units.Split(text)
	kind, scale := analyzer.ModelUnit(unit)
	duration, err := units.ParseDuration(text)
	if err == nil && kind != report.Nanoseconds && strings.HasSuffix(text, "s") {
		return float64(duration), report.Nanoseconds // such as 1m30s
	}
	return value * scale, kind
}

// firstGroup is the whole match for a pattern without groups.
func firstGroup(groups [][]byte) string {
	for _, group := range groups[1:] {
		if group != nil {
			return string(group)
		}
	}
	return string(groups[0])
}

func (m *matcher) add(value float64) {
	if m.count == 0 {
		m.first, m.least, m.most = value, value, value
	}
	m.count++
	m.last = value
	m.sum += value
	m.least = min(m.least, value)
	m.most = max(m.most, value)
	if m.Reduce == "median" && m.count <= maxForMedian {
		m.values = append(m.values, value)
	}
}

// whyAbsent gives no reason if the matches make a value.
func (m *matcher) whyAbsent() (reason, remedy string) {
	switch {
	case m.count == 0 && m.refused > 0:
		return fmt.Sprintf("its pattern matched %q, which is no number", m.firstRefused), m.remedy()
	case m.count == 0:
		return "no line of the output matches " + m.Pattern,
			"try the pattern on an execution's stdout.log and stderr.log"
	case m.Reduce == "median" && m.count > maxForMedian:
		return "a median takes at most " + units.Count(maxForMedian) + " matches", "use reduce: mean"
	}
	return "", ""
}

func (m *matcher) value() float64 {
	switch m.Reduce {
	case "first":
		return m.first
	case "mean":
		return m.sum / float64(m.count)
	case "min":
		return m.least
	case "max":
		return m.most
	case "sum":
		return m.sum
	case "median":
		return stats.Median(m.values)
	}
	return m.last
}

// parseNumber reads 1,234.5 too, and a number that ends a sentence. It refuses
// 1,5, which is one and a half in some places and a list in others.
func parseNumber(text string) (float64, bool) {
	text = strings.TrimRight(strings.TrimSpace(text), ".,")
	whole, _, _ := strings.Cut(text, ".")
	if groups := strings.Split(strings.TrimLeft(whole, "+-"), ","); len(groups) > 1 {
		if len(groups[0]) == 0 || len(groups[0]) > 3 || groups[0][0] == '0' {
			return 0, false
		}
		for _, group := range groups[1:] {
			if len(group) != 3 {
				return 0, false
			}
		}
		text = strings.Replace(text, ",", "", len(groups)-1)
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && math.Abs(value) <= maxMagnitude
}
