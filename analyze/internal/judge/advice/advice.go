// Package advice is the one diagnoser: it says what limits a workload, and what to try next.
//
// It reads typed facts and never the report, so it works alike on a run, on any
// format of profile and on the output of perf stat. A rule that lacks one of its
// figures says nothing.
package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	// At most mostFindings become findings. The table holds the rest as well.
	mostFindings = 4
	// leastStake is in percent of the time. Less than that is not worth a change.
	leastStake = 2
	// A run that was only timed gets one finding at most, with this much at stake.
	leastUnaskedStake, shortestUnasked = 50, 1e9
)

var adviceTable = analyzer.Listing("advice", "All advice, by the time at stake",
	column.Text("rule"), column.Share("stake_share"), column.Text("place"), column.Prose("evidence"),
	column.Prose("next"), column.Detail(column.Prose("source"))).InDetail()

// About declares the verdicts and the rules.
func About() analyzer.About {
	verdicts := []analyzer.Finding{tooShortVerdict, cpuBoundVerdict, pagingVerdict, contendedVerdict, waitingVerdict}
	return analyzer.About{
		Name: "advice", Title: "Advice", Tables: []analyzer.Table{adviceTable},
		Findings: append(verdicts, lists.Map(rules(), rule.finding)...),
	}
}

// rule is one condition with its advice.
type rule struct {
	code string
	// source is where the condition comes from. It is empty for perfrig's own.
	source string
	try    string
	// replaces names the more general rules that have nothing to add once this one fires.
	replaces []string
	// unasked lets the rule speak on a run that nobody meant as a profile.
	unasked bool
	find    func(*subject) []hit
	// prominence keeps out of a short report what the critical path and the verdict have said.
	prominence report.Prominence
}

func (r rule) finding() analyzer.Finding {
	return analyzer.Finding{
		Code: r.code, Level: report.Advice, Prominence: r.prominence, Table: adviceTable.Name, Next: r.try,
	}
}

// hit is a rule's condition, met at one place.
type hit struct {
	message, evidence string
	place             string // empty where no samples tell
	closer            string // how to find the place, where there is none
	table             string // of another section, where one holds the figures
	try               string // in place of the rule's
	// stake is in percent of the elapsed time, as if all busy CPUs gained alike. 0 is not known.
	stake float64
	// offCPU says that the stake is elapsed time. Any other stake is worded as CPU time,
	// since a fix may shorten the elapsed time by more, as in a serial phase.
	offCPU bool
	// unbounded says that a fix may win more than the stake, as by removing the callees too.
	unbounded bool
	rule      rule
}

// isMinor is true of a hit with too little at stake. Those of top-down still get a row in the table,
// since the user asked for top-down even if the workload mostly sleeps.
func (h hit) isMinor() bool { return h.stake != 0 && h.stake < leastStake }

// Diagnosis is what follows from all facts about one subject.
type Diagnosis struct {
	// Verdict is for the result that wants one. It is nil if none does, or if the times are not known.
	Verdict *report.Finding
	// Advice is nil if there is none.
	Advice *report.Section
}

// Diagnose takes the facts of every result. Of two accounts of the usage, the earlier one counts.
func Diagnose(all []facts.Facts) Diagnosis {
	var diagnosis Diagnosis
	s := gather(all)
	if s.planted {
		return diagnosis
	}
	if s.wantsVerdict && s.state != unknown {
		diagnosis.Verdict = new(s.verdict())
	}
	if hits := ranked(append(s.apply(rules()), s.costHits()...)); len(hits) > 0 {
		diagnosis.Advice = new(s.section(hits))
	}
	return diagnosis
}

func ranked(hits []hit) []hit {
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.stake, a.stake) })
	return hits
}

// apply gives the hits that are worth telling.
func (s *subject) apply(all []rule) []hit {
	var hits []hit
	var replaced []string
	for _, r := range all {
		if !s.asked && !r.unasked {
			continue
		}
		for _, h := range r.find(s) {
			h.rule, h.stake = r, min(h.stake, 100)
			if !h.isMinor() || r.source == topDown {
				hits = append(hits, h)
				replaced = append(replaced, r.replaces...)
			}
		}
	}
	hits = ranked(slices.DeleteFunc(hits, func(h hit) bool { return slices.Contains(replaced, h.rule.code) }))
	if s.asked || len(hits) == 0 {
		return hits
	}
	if hits[0].stake < leastUnaskedStake || !s.usage.Wall.AtLeast(shortestUnasked) {
		return nil
	}
	return hits[:1]
}

// costHits gives each cost its share of the elapsed time, where that is known.
func (s *subject) costHits() []hit {
	var hits []hit
	for _, cost := range s.costs {
		h := hit{
			message: cost.Message, evidence: cost.Evidence, table: cost.Table, offCPU: true,
			rule: rule{code: cost.Code, try: cost.Next},
		}
		if wall := s.usage.Wall; wall.Above(0) {
			h.stake = min(100, 100*cost.Time/wall.Value)
		} else {
			h.message += " A fix saves at most " + units.Duration(cost.Time) + "."
		}
		if cost.Time > 0 && !h.isMinor() {
			hits = append(hits, h)
		}
	}
	return hits
}

func (s *subject) section(hits []hit) report.Section {
	var findings []report.Finding
	table := adviceTable.Of()
	for i, h := range hits {
		h.try = cmp.Or(h.try, h.rule.try)
		row := report.Row{
			"rule": h.rule.code, "evidence": h.evidence, "next": h.try, "source": cmp.Or(h.rule.source, ownChoice),
		}
		if h.place != "" {
			row["place"] = h.place
		}
		if h.stake > 0 {
			row["stake_share"] = h.stake
		}
		table.Rows = append(table.Rows, row)
		if i < mostFindings && !h.isMinor() {
			findings = append(findings, s.finding(h, i == 0))
		}
	}
	return About().Section(findings, table)
}

func (s *subject) finding(h hit, first bool) report.Finding {
	finding := h.rule.finding().Of(h.message, h.evidence)
	finding.Next, finding.Table = h.try, cmp.Or(h.table, finding.Table)
	switch amount := s.amount(h); {
	case amount == "":
	case h.unbounded:
		finding.Message += " That is " + amount + "."
	default:
		finding.Message += " A fix saves at most " + amount + "."
	}
	switch {
	case h.place != "":
		finding.Evidence += "; where: " + h.place
	case h.closer != "":
		finding.Next += "; " + h.closer
	case !s.sampled && first && !h.offCPU:
		finding.Next += "; perfrig profile finds the place in the code"
	}
	return finding
}

// amount puts a stake in words. It is empty if the message has said all that is known.
func (s *subject) amount(h hit) string {
	kind, share, whole := "elapsed time", h.stake, s.usage.Wall
	if !h.offCPU {
		kind, share, whole = "CPU time", 100*h.stake/s.ofCPU(100), s.busyTime()
	}
	switch {
	case share > 0 && whole.Above(0):
		return fmt.Sprintf("%s of %s (%s)", units.Duration(whole.Value*share/100), kind, units.Percent(share))
	case share > 0 && !strings.HasPrefix(h.message, units.Percent(share)):
		return units.Percent(share) + " of the " + kind
	}
	return ""
}
