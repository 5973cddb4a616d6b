package page

import (
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// largestPage is in bytes: small enough to attach to a mail or a bug report.
const largestPage = 4_900_000

const whereTheRestIs = "The JSON form with --top 0 has all."

// limits bound every list and text of a page. Tightening them often enough makes any report fit.
type limits struct {
	// items bounds the sections, the findings, and each short list: a
	// section's tables and charts, a table's columns, a plot's series.
	items   int
	rows    int // of each table, as HTML
	rest    int // further rows of each table, as data
	letters int // of each text
	frames  int // of each flame graph
	slices  int // of each timeline
	points  int // of each plot or distribution
	nodes   int // of each graph
}

// limitsFor shares what a browser draws with ease among the report's charts.
func limitsFor(r *report.Report) limits {
	var flames, timelines, plots int
	for _, section := range r.Sections {
		for _, c := range section.Charts {
			if _, is := chart.As[chart.Flame](c); is {
				flames++
			} else if _, is := chart.As[chart.Timeline](c); is {
				timelines++
			} else {
				plots++
			}
		}
	}
	return limits{
		items: 512, rows: 200, rest: 1 << 17, letters: 32_000, nodes: 40_000,
		frames: max(400_000/max(flames, 2), 500),
		slices: max(400_000/max(timelines, 2), 500),
		points: max(400_000/max(plots, 2), 500),
	}
}

// spent is what the data of a page has taken.
type spent struct {
	onCharts, onRest int // bytes
	longestRest      int // rows
}

// tightened takes from what has taken the most, so that a long table does not cost the charts their detail.
func (l limits) tightened(s spent) limits {
	const leastLetters, leastFrames = 200, 500
	const much = largestPage / 4
	if s.onRest > much && s.onRest > s.onCharts {
		l.rest = s.longestRest * 2 / 3
		return l
	}
	onlyCharts := s.onCharts > much && l.frames > leastFrames
	l.frames, l.slices, l.points, l.nodes = l.frames/2, l.slices/2, l.points/2, l.nodes/2
	if !onlyCharts {
		l.items, l.rows, l.rest = max(l.items/2, 1), max(l.rows/2, 1), s.longestRest/2
		l.letters = max(l.letters/2, leastLetters)
	}
	return l
}

// leftOut says nothing for a count of 0 or less.
func (p *page) leftOut(count int, noun string) {
	if count > 0 {
		p.printf("<p class=\"left-out\">Not on this page: %s. %s</p>\n", units.Plural(count, "more "+noun),
			whereTheRestIs)
	}
}
