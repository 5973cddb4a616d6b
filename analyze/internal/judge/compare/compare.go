// Package compare says whether a change helped, why, and whether limits hold.
//
// It knows no analyzer: it works on their metrics, keyed tables and flame
// graphs, and a metric's declaration says what part it plays. Whatever the data
// cannot decide is called unclear rather than passed.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
)

// listed is how many names a finding gives.
const listed = 3

// Settings are the user's choices, and the declarations of the metrics.
type Settings struct {
	Tolerance        float64 // percent
	Limits           []resolved.Limit
	FailOnRegression bool
	Ignore           []string
	Force            bool
	Charts           bool
	Metrics          []analyzer.Metric
	// Comparisons is how many the whole run has, when only a part of it is at hand.
	Comparisons int
}

// declaration finds that of a metric. The recipe's own comes first, then a whole name, then a pattern.
// It has no name if there is none.
func (s Settings) declaration(m *Measurement, name string) analyzer.Metric {
	if defined := m.recipeMetric(name); defined != nil {
		declared, _ := analyzer.FromRecipe(*defined)
		return declared
	}
	declared, found := lists.Find(s.Metrics, func(d analyzer.Metric) bool { return d.Name == name })
	if !found {
		declared, _ = lists.Find(s.Metrics, func(d analyzer.Metric) bool { return d.Matches(name) })
	}
	return declared
}

// Variants compares each variant of a run with the first of its workload, on
// the same host, and checks the limits of all.
func Variants(measurements []*Measurement, settings Settings) []report.Section {
	matches, baselines := matchVariants(measurements)
	pairs := comparePairs(matches, settings)
	limits := applyLimits(measurements, pairs, baselines, settings).sections()
	if len(pairs) == 0 {
		return limits
	}
	return explain(pairs, limits)
}

// Runs compares what can be compared of two runs, says why the rest cannot, and checks the
// candidates' limits. Refused means that the runs differ so that nothing was compared.
func Runs(baselines, candidates []*Measurement, settings Settings) (sections []report.Section, refused bool) {
	matches, findings := matchRuns(baselines, candidates)
	var all differences
	var allowed []match
	var exempt []*Measurement
	for _, m := range matches {
		found := settings.differencesOf(m)
		all = append(all, found...)
		if slices.ContainsFunc(found, func(d difference) bool { return d.effect == blocks }) {
			exempt = append(exempt, m.candidate)
		} else {
			allowed = append(allowed, m)
		}
	}
	if len(matches) == 0 {
		exempt = candidates
	}
	pairs := comparePairs(allowed, settings)
	limits := applyLimits(candidates, pairs, exempt, settings).sections()
	sections = explain(pairs, slices.Concat(settings.comparability(all, findings), limits))
	if slices.ContainsFunc(matches, func(m match) bool { return m.baseline.order() != m.candidate.order() }) {
		sections = append(sections, OrderEffects(baselines, candidates, settings)...)
	}
	return sections, len(pairs) == 0
}

// Artifacts compares two sets of loose files. They must be of one kind.
func Artifacts(baseline, candidate *Measurement, settings Settings) ([]report.Section, error) {
	pairs := comparePairs([]match{{baseline, candidate}}, settings)
	shared := pairs[0].sections
	if len(shared) == 0 {
		from, to := baseline.Sections[0], candidate.Sections[0]
		if from.Analyzer != to.Analyzer {
			return nil, fmt.Errorf("they are of different kinds, %s and %s", from.Analyzer, to.Analyzer)
		}
		return nil, fmt.Errorf("their results have no labels in common: the baseline has %s, and the candidate %s",
			labelsOf(from), labelsOf(to))
	}
	limits := applyLimits([]*Measurement{candidate}, pairs, nil, settings).sections()
	sections := explain(pairs, limits)
	summary := &sections[0]
	summary.Findings = append(summary.Findings, noFingerprint.Of(
		"Loose files have no host fingerprint: nothing shows that they were made alike, "+
			"and drift is not accounted for.", ""))
	both, differ := lists.Find(shared, func(s sectionPair) bool { return s.baseline.Method != s.candidate.Method })
	if differ {
		summary.Findings = append(summary.Findings, conditionsDiffer.Of(
			"The files were recorded in different ways, which may explain the changes.",
			"baseline: "+both.baseline.Method+"\ncandidate: "+both.candidate.Method))
	}
	return sections, nil
}

func labelsOf(section Section) string {
	return cmp.Or(strings.TrimSpace(resolved.Key{Params: section.Labels}.WorkloadID()), "none")
}

// explain gives the table of verdicts, then the sections that decide the exit
// status, then the verdicts in words, and last what lies behind each.
func explain(pairs []*pair, deciding []report.Section) []report.Section {
	sections := slices.Concat([]report.Section{summary(pairs)}, deciding, answers(pairs))
	for _, p := range pairs {
		sections = append(sections, p.whatMoved()...)
	}
	return sections
}
