package analyze

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/judge/bisect"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Steer says what a bisection in progress should measure next. It is a runner.Steer.
func Steer(ctx context.Context, runDir string, last json.RawMessage) (json.RawMessage, error) {
	run, err := rundir.Open(runDir)
	if err != nil {
		return nil, err
	}
	var step resolved.BisectStep
	var known bisect.Log
	if last != nil {
		if err = json.Unmarshal(last, &step); err == nil {
			err = json.Unmarshal(step.Known, &known)
		}
	}
	if err != nil || run.Recipe.Goal.Bisect == nil {
		return nil, fmt.Errorf("%s is not the bisection of the last step: %w", runDir, err)
	}
	search, err := searchIn(ctx, run, &known)
	if err != nil {
		return nil, err
	}
	step = search.Next()
	if step.Known, err = json.Marshal(known); err != nil {
		return nil, err
	}
	return json.Marshal(step)
}

// searchIn adds to a log the rounds of a run that it lacks.
func searchIn(ctx context.Context, run *rundir.Run, known *bisect.Log) (*bisect.Search, error) {
	goal := run.Recipe.Goal
	isNew := func(e *rundir.Execution) bool { return e.Round > known.Round && !e.Warmup }
	fresh := narrowed(run, isNew)
	clean := narrowed(fresh, func(e *rundir.Execution) bool { return e.Pass == resolved.CleanPass })
	found, err := studyRun(ctx, clean, Options{Top: 1, Flags: goal.Flags})
	if err != nil {
		return nil, err
	}
	settings := goalSettings(&run.Recipe)
	known.Add(goal.Bisect, fresh.Executions, found.measurements, settings)
	return bisect.NewSearch(goal.Bisect, known, settings.Tolerance), nil
}

// narrowed is a bisection as an ordinary run of some of its executions, and of the series that those belong to.
func narrowed(run *rundir.Run, keep func(*rundir.Execution) bool) *rundir.Run {
	part := *run
	part.Recipe.Goal.Bisect, part.Executions = nil, nil
	part.Planned = 0 // the search decides as it goes
	labels := map[string]bool{}
	for _, e := range run.Executions {
		if keep(e) {
			part.Executions = append(part.Executions, e)
			labels[e.Label()] = true
		}
	}
	part.Recipe.Series = lists.Filter(run.Recipe.Series, func(s resolved.Series) bool { return labels[s.Label()] })
	return &part
}

// studyBisection gives the answer, and beside it the ordinary analysis of the pairs that show it.
func studyBisection(ctx context.Context, run *rundir.Run, options Options) (*studied, error) {
	search, err := searchIn(ctx, run, &bisect.Log{})
	if err != nil {
		return nil, err
	}
	baseline, shows := search.Shown()
	part := narrowed(run, shows)
	slices.SortStableFunc(part.Recipe.Series, func(a, b resolved.Series) int {
		return lists.TrueFirst(a.Variant == baseline, b.Variant == baseline)
	})
	result, err := studyRun(ctx, part, options)
	if err != nil {
		return nil, err
	}
	result.state = slices.Insert(result.state, 0, search.Section(run))
	result.isBisection = true
	return result, nil
}

// keepToTheAnswer lets a bisection's report open with the commit, and with what grew in it. The comparison
// of the two commits must not answer in other words, and what is said of a single commit is a detail.
// Only the clean pass's warnings bear on the answer.
func keepToTheAnswer(verdicts, ofCommits []report.Section) {
	isAnswer := func(f report.Finding) bool { return f.Prominence == report.Answer }
	for i, section := range verdicts {
		verdicts[i].Findings = slices.DeleteFunc(section.Findings, isAnswer)
	}
	for _, section := range ofCommits {
		for i, finding := range section.Findings {
			isOfProfile := section.Pass != "" && section.Pass != resolved.CleanPass
			if finding.Level != report.Warning || isOfProfile {
				section.Findings[i].Prominence = report.InHeading
			}
		}
	}
}
