package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/suggest"
)

const needsBaseline = "add a variant to compare with, or give --baseline RUN"

// CheckLimits finds, before anything runs, the limits that no data could decide.
// The baseline is nil when variants are compared with the first.
func CheckLimits(recipe *resolved.Recipe, baseline *rundir.Run, settings Settings) error {
	for _, variants := range byWorkload(planned(recipe)) {
		for i, m := range variants {
			for _, l := range settings.limitsOf(m) {
				if err := settings.checkLimit(m, l); err != nil {
					return fmt.Errorf("limit on %s: %w", l.Metric, err)
				}
			}
			gate := settings.relativeGate(m)
			switch {
			case gate == "":
			case baseline == nil && len(variants) == 1:
				return fmt.Errorf("%s has no baseline for %s: %s", gate, m.WorkloadID(), needsBaseline)
			case baseline == nil && i == 0:
			case !settings.mayRepeat(m), baseline == nil && !settings.mayRepeat(variants[0]):
				return fmt.Errorf("%s cannot be decided from one execution of %s: give --runs 10, or --runs auto",
					gate, m.WorkloadID())
			case baseline != nil && !hasRepetitions(baseline):
				return fmt.Errorf("%s cannot be decided from one execution in the baseline %s: "+
					"make it again with --runs 10", gate, baseline.Dir)
			}
		}
	}
	return nil
}

// planned gives a measurement, with no figures yet, for each variant of a recipe.
func planned(recipe *resolved.Recipe) []*Measurement {
	var series []*resolved.Series
	for i := range recipe.Series {
		series = append(series, &recipe.Series[i])
	}
	var all []*Measurement
	variantOf := func(s *resolved.Series) string { return s.WorkloadID() + " " + s.Variant }
	for _, passes := range lists.GroupBy(series, variantOf) {
		all = append(all, &Measurement{Key: passes[0].Key, Series: passes})
	}
	return all
}

// relativeGate names the flag or limit that needs a baseline for a measurement. It is empty if none does.
func (s Settings) relativeGate(m *Measurement) string {
	if s.FailOnRegression {
		return "--fail-on-regression"
	}
	for _, l := range s.limitsOf(m) {
		if l.WorseBy != nil {
			return "the worse_by limit on " + l.Metric
		}
	}
	return ""
}

// mayRepeat reports whether a pass that could hold a limited metric may get a second round.
func (s Settings) mayRepeat(m *Measurement) bool {
	return slices.ContainsFunc(m.Series, func(series *resolved.Series) bool {
		return (series.Runs > 1 || series.MayRepeat()) && (isClean(series.Pass) || !s.FailOnRegression)
	})
}

func hasRepetitions(run *rundir.Run) bool {
	return slices.ContainsFunc(run.Executions, func(e *rundir.Execution) bool { return !e.Warmup && e.Round > 1 })
}

func (s Settings) checkLimit(m *Measurement, l limit) error {
	declared := s.declaration(m, l.Metric)
	isCaptured := func(series *resolved.Series) bool { return strings.Contains(fmt.Sprint(series.Captures), l.Metric) }
	switch {
	case declared.Name == l.Metric && strings.Contains(l.Metric, "*"):
		return errors.New("a limit takes no wildcard; give each metric by its name in the report")
	case declared.Name == l.Metric:
		_, err := l.resolve(declared.Unit, declared.Better, m.recipeMetric(l.Metric))
		return err
	case declared.Name != "" || slices.ContainsFunc(m.Series, isCaptured):
		return nil // its unit is known only once it has been measured
	}
	choices := lists.Map(s.Metrics, func(metric analyzer.Metric) string { return metric.Name })
	for _, metric := range m.cleanSeries().Metrics {
		choices = append(choices, metric.Name)
	}
	return fmt.Errorf("%s has no such metric%s", m.WorkloadID(), suggest.Hint(l.Metric, choices))
}
