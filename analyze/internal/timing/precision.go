package timing

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

// Precise reports whether the workload's wall time, or each variant's change
// in it, is known to percent on every host. Variants that have only failed do
// not hold the others up.
func Precise(run *rundir.Run, workload string, percent float64) bool {
	var variants []*resolved.Series
	for i := range run.Recipe.Series {
		if s := &run.Recipe.Series[i]; s.Pass == resolved.CleanPass && s.WorkloadID() == workload {
			variants = append(variants, s)
		}
	}
	byHost := map[string][]analyzer.Samples{}
	for _, e := range run.Executions {
		for i, variant := range variants {
			if e.Outcome.Succeeded() && !e.Warmup && variant.Equal(e.Key) {
				if byHost[e.Host] == nil {
					byHost[e.Host] = make([]analyzer.Samples, len(variants))
				}
				byHost[e.Host][i].Add(e, float64(e.Times.Wall))
			}
		}
	}
	for _, samples := range byHost {
		if !preciseOnHost(variants, samples, percent) {
			return false
		}
	}
	return len(byHost) > 0
}

func preciseOnHost(variants []*resolved.Series, samples []analyzer.Samples, percent float64) bool {
	baseline, compared := samples[0], false
	for i, candidate := range samples {
		if i == 0 || len(candidate.Values) == 0 || len(baseline.Values) == 0 {
			continue
		}
		var change stats.Change
		if variants[0].Order != resolved.Fixed && variants[i].Order != resolved.Fixed {
			a, b := stats.Pair(baseline.Values, baseline.Rounds, candidate.Values, candidate.Rounds)
			change = stats.Paired(a, b, stats.Alpha)
		} else {
			change = stats.Independent(baseline.Values, candidate.Values, stats.Alpha)
		}
		if compared = true; !stats.NarrowEnough((change.High-change.Low)/2, change.Runs, percent) {
			return false
		}
	}
	for _, alone := range samples {
		if mean, _, high, _ := stats.MeanInterval(alone.Values); !compared && len(alone.Values) > 0 &&
			!stats.NarrowEnough(high-mean, len(alone.Values), percent/100*mean) {
			return false
		}
	}
	return true
}
