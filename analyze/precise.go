package analyze

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Goal puts the limits, the baseline and the analyzer flags of the options into the
// form of recipes.Overrides.Goal. The run stores that, so Precise knows them on any host.
func Goal(ctx context.Context, options Options) (json.RawMessage, error) {
	settings, err := options.Comparison.settings(false)
	if err != nil {
		return nil, err
	}
	goal := resolved.Goal{Limits: settings.Limits, FailOnRegression: settings.FailOnRegression, Flags: options.Flags}
	if settings.Tolerance != defaultTolerance {
		goal.Tolerance = &settings.Tolerance
	}
	baseline, err := options.Comparison.openBaseline()
	if err != nil {
		return nil, err
	}
	if baseline != nil {
		found, err := studyRun(ctx, baseline, Options{Top: 1, Flags: options.Flags})
		if err != nil {
			return nil, err
		}
		if goal.Baseline, err = json.Marshal(compare.Digests(found.measurements)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(goal)
}

// Precise reports whether a run in progress may stop repeating a workload. That is
// named with its matrix values, as in "decode threads=4", or without them for all its points.
//
// With a percent, it may stop once the intervals of its own figures, its wall time
// and its limited metrics, in the current pass, reach no further than that each way. With variants,
// those are the intervals of the changes. Asking after every round keeps the error rates of the report.
//
// With a percent of 0, it may stop once more rounds of the current pass would do nothing to
// decide its limits. The report's error rates allow for as many such questions as the runner asks.
func Precise(ctx context.Context, runDir, workload string, percent float64) (bool, error) {
	run, err := rundir.Open(runDir)
	if err != nil {
		return false, err
	}
	goal := run.Recipe.Goal
	settings := goalSettings(&run.Recipe)
	keepWorkload(run, workload)
	if len(run.Executions) == 0 {
		return false, nil
	}
	found, err := studyRun(ctx, run, Options{Top: 1, Flags: goal.Flags})
	if err != nil {
		return false, err
	}
	pass := run.Executions[len(run.Executions)-1].Pass
	if percent > 0 {
		return compare.Precise(found.measurements, pass, percent, settings), nil
	}
	var digests []compare.Digest
	if goal.Baseline != nil {
		if err := json.Unmarshal(goal.Baseline, &digests); err != nil {
			return false, fmt.Errorf("%s: the baseline of its goal is damaged: %w", runDir, err)
		}
	}
	baselines := compare.Baselines(digests, found.measurements[0])
	return compare.Decided(baselines, found.measurements, pass, settings), nil
}

func goalSettings(recipe *resolved.Recipe) compare.Settings {
	goal := recipe.Goal
	settings := defaultSettings()
	settings.Limits = goal.Limits
	settings.FailOnRegression = goal.FailOnRegression
	settings.Comparisons = max(goal.Comparisons, recipe.Comparisons())
	if goal.Tolerance != nil {
		settings.Tolerance = *goal.Tolerance
	}
	return settings
}

// keepWorkload drops the others from a run, so that their files are not read.
func keepWorkload(run *rundir.Run, workload string) {
	isOther := func(key resolved.Key) bool { return key.Workload != workload && key.WorkloadID() != workload }
	run.Recipe.Series = slices.DeleteFunc(run.Recipe.Series, func(s resolved.Series) bool { return isOther(s.Key) })
	run.Executions = slices.DeleteFunc(run.Executions, func(e *rundir.Execution) bool { return isOther(e.Key) })
}
