// Package bisection turns a resolved recipe into one whose variants are commits.
//
// It starts with the two ends of the range. Which others are measured is up to the analysis.
package bisection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/runner/internal/gitstate"
)

// Lay replaces the recipe's series with those of the ends, if its goal is to bisect. It lists the commits
// of the range unless they are known, as in a run that is repeated, resumed or on another host.
func Lay(ctx context.Context, recipe *resolved.Recipe) error {
	goal := recipe.Goal.Bisect
	if goal == nil {
		return nil
	}
	series, err := choose(recipe.Series, goal.Variant)
	if err != nil {
		return err
	}
	if goal.Commits == nil {
		dir := series.Dir
		if _, err := os.Stat(dir); err != nil && series.Far != nil {
			dir = "." // the other host has a checkout of its own
		}
		if goal.Commits, err = gitstate.Plain().Range(ctx, dir, goal.Range); err != nil {
			return err
		}
	}
	// The search decides how often each commit runs, and their outputs may well differ.
	const leastRounds = 5
	series.Runs, series.MinRuns, series.MaxRuns, series.Precision = 0, leastRounds, 0, 0
	series.Order, series.UntilDecided, series.Limits, series.SameOutput = resolved.Interleaved, false, nil, false
	recipe.Series = []resolved.Series{At(series, goal.Commits[0]), At(series, goal.Commits[len(goal.Commits)-1])}
	return nil
}

// At is the series at a commit.
func At(series resolved.Series, commit resolved.Commit) resolved.Series {
	series.Variant, series.Revision = commit.Name(), commit.ID
	return series
}

// Profiled is the series as a pass that shows where its time goes.
func Profiled(series resolved.Series) resolved.Series {
	series.Pass, series.Warmup = resolved.StageProfile, 0
	series.Captures = []resolved.Capture{{Name: "samples"}, {Name: "wall"}}
	return series
}

// choose finds the one clean series to measure. Variants that differed only in their revision are one.
func choose(all []resolved.Series, variant string) (resolved.Series, error) {
	var chosen []resolved.Series
	var workloads, variants []string
	for _, series := range all {
		workloads = append(workloads, series.WorkloadID())
		if series.Pass != resolved.CleanPass {
			continue
		}
		variants = append(variants, series.Variant)
		if variant == "" || series.Variant == variant {
			series.Variant = ""
			chosen = append(chosen, series)
		}
	}
	workloads = slices.Compact(workloads)
	differs := func(other resolved.Series) bool { return !reflect.DeepEqual(other, chosen[0]) }
	var err error
	switch {
	case len(workloads) > 1:
		err = fmt.Errorf("bisect measures one workload, and the recipe has %s; choose with --workload or --set",
			units.List(workloads, 5))
	case len(chosen) == 0:
		hint := cmp.Or(suggest.Hint(variant, variants), "; leave out --variant")
		err = fmt.Errorf("the recipe has no variant %q%s", variant, hint)
	case slices.ContainsFunc(chosen, differs):
		err = fmt.Errorf("bisect measures one variant, and the recipe has %s; choose with --variant",
			units.List(variants, 5))
	case chosen[0].Attach != nil:
		err = errors.New("bisect starts the workload at each commit, so it cannot attach to one")
	default:
		return chosen[0], nil
	}
	return resolved.Series{}, err
}

// Repository names the .git that another host needs for a bisection, or is empty if that host has its own checkout.
func Repository(recipe *resolved.Recipe) string {
	series := &recipe.Series[0]
	if recipe.Goal.Bisect == nil || filepath.IsAbs(series.Far.Dir) || strings.HasPrefix(series.Far.Dir, "~") {
		return ""
	}
	return filepath.Join(gitstate.Top(series.Dir), ".git")
}
