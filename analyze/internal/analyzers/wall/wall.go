// Package wall accounts for a workload's elapsed time.
//
// Most of the time that threads spend blocked holds nobody up, and neither does
// much of the CPU time. So the answer is the critical path: the one chain of
// threads that leads to the end, whose parts add up to the wall time.
package wall

import (
	"context"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/observed"
)

// Analyzer explains the capture wall, and the switch records in a recording of perf's.
type Analyzer struct{}

// Analyze gives a result for each recording that has switches.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	return analyzer.EachExecution(ctx, subject, func(execution *analyzer.Execution) ([]analyzer.Result, error) {
		results, err := explainFiles(ctx, execution, options)
		if refused := refusals(execution, "wall"); len(refused) > 0 {
			const message = "Switches could not be recorded, so what the workload waited for is not known."
			var warning analyzer.Result
			warning.Say(wallUnavailable.Try(refused[0].Remedy).Of(message, refused[0].Reason))
			results = append(results, warning)
		}
		return results, err
	})
}

func explainFiles(
	ctx context.Context, execution *analyzer.Execution, options analyzer.Options,
) (results []analyzer.Result, err error) {
	for _, file := range execution.Files {
		in, err := read(ctx, execution, file, options)
		if err != nil {
			return results, file.Fault(err)
		}
		if in == nil {
			continue
		}
		result, err := in.describe(ctx)
		if err != nil {
			return results, err
		}
		if len(result.Tables)+len(result.Observed) > 0 {
			result.Source = file.Path
			result.Label("file", file.Name)
			results = append(results, result)
		}
	}
	if len(results) == 1 {
		results[0].Labels = nil
	}
	return results, nil
}

// describe explains the part of the execution that is asked for, and puts all of it on the timeline.
func (in *input) describe(ctx context.Context) (result analyzer.Result, err error) {
	for _, question := range in.execution.Questions {
		if err := in.answer(ctx, question); err != nil {
			return result, err
		}
	}
	if stretches := in.selectFrom(in.execution.During); len(stretches) > 0 {
		result.Narrowed = in.execution.During != nil
		err = in.explain(ctx, &result, stretches)
	}
	if in.options.Charts && (in.options.Export == "" || in.options.Export == "perfetto") {
		result.Observed = []observed.Source{in.timeline()}
	}
	return result, err
}

// explain accounts for some stretches of the schedule, which are in order and apart.
func (in *input) explain(ctx context.Context, result *analyzer.Result, stretches []selected) error {
	result.Unavailable = refusals(in.execution, "wait stacks", "run delays")
	all := tallyWaits(in.Schedule, in.wakers, stretches)
	// A service mostly waits for work, and the command's path has what it held up.
	hasPath := stretches[0].last != nil && in.execution.Service == ""
	if hasPath {
		critical, err := in.walk(ctx, stretches, in.options.Course())
		if err != nil {
			return err
		}
		in.showPath(result, critical, all.states[observed.Running])
	}
	all.measure(result)
	waits := all.table()
	waits.Detail = hasPath // idle threads lead it, and the path has what matters
	result.Tables = append(result.Tables, waits)
	result.Tables = append(result.Tables, in.processTables(stretches)...)
	if len(stretches) == 1 && stretches[0].Duration() > 0 {
		in.concurrency(stretches[0]).describe(result, in.Start)
	}
	if in.options.Charts && len(all.groups) > 0 {
		result.Draw(all.flameGraph())
	}
	in.tellFlaws(result)
	if !in.isWhole() {
		result.Metrics, result.Facts = nil, facts.Facts{}
		result.Lack(analyzer.Metric{Name: "times by state"}, "the switch records are not complete", "")
	}
	return nil
}

// showPath adds the critical path to a result. Busy is the running time of all threads.
func (in *input) showPath(result *analyzer.Result, critical *criticalPath, busy int64) {
	times := critical.facts(busy)
	const tolerated = 20 // one part in so many of the path
	if critical.uncrossed <= critical.elapsed/tolerated {
		result.Measure(pathRunning, times.Running)
		result.Measure(pathRunnable, times.Runnable)
		result.Measure(pathBlocked, times.Blocked)
	} else {
		result.Lack(analyzer.Metric{Name: "the path's times by state"},
			"there were too many brief waits to keep the waker of each", "give it less work")
	}
	holdups := critical.holdups()
	table := critical.table(holdups)
	// Unless it is asked for, the advice would repeat the answer to a question, or that on a build's steps.
	_, asked := in.options.Flags[analyzer.DuringFlag.Name]
	isBuild := in.execution.Captures("time-trace") && !in.execution.Captures("samples")
	switch {
	case critical.elapsed == 0:
	case asked || !result.Narrowed && !isBuild:
		result.Say(critical.advice(holdups, in.execution.During)...)
		result.Facts = facts.Facts{Wall: times, WantsVerdict: true}
	default:
		table.Detail = !result.Narrowed
	}
	result.Tables = append(result.Tables, table)
	if in.options.Charts {
		result.Draw(critical.flameGraph())
	}
}
