// Package timetrace says where a C or C++ build spends its time, from the
// traces of clang's -ftime-trace and from ninja's log.
//
// Clang's spans nest and recur, so adding them up overstates a build many times
// over: every figure here is self time, or inclusive time with recursion counted
// once. A build can leave tens of gigabytes, so no event outlives its file, and a
// long name is kept as a hash until a row shows it.
package timetrace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return []analyzer.Analyzer{buildTime{}} }

type buildTime struct{}

func (buildTime) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	return analyzer.EachExecution(ctx, subject, func(execution *analyzer.Execution) ([]analyzer.Result, error) {
		return explain(ctx, execution, options)
	})
}

// explain gives no result for files that are not a build's.
func explain(ctx context.Context, execution *analyzer.Execution, options analyzer.Options) ([]analyzer.Result, error) {
	if len(execution.Files) == 0 && capturedFile(execution, rundir.SwitchesFile) == nil {
		return nil, nil
	}
	tree := sortFiles(execution)
	logs, fault := tree.readLogs()
	b := newBuild(tree, options)
	b.leftovers = tree.findLeftovers(logs)
	if b.filter.latestOnly {
		outermost, err := tree.ownLog(logs, nil)
		if outermost == nil || outermost.Origin == 0 {
			noLog := errors.New("--" + latestFlag + " needs one .ninja_log, with Unix time stamps")
			return nil, analyzer.Usage(errors.Join(noLog, fault, err))
		}
		b.leftovers.since = outermost.Origin - clockSlack
	}
	if err := b.load(ctx, options); err != nil {
		return nil, err
	}
	steps, noSteps := tree.ownLog(logs, slices.Concat(b.units, b.filtered))
	if steps == nil {
		recorded, err := processSteps(ctx, execution)
		if recorded != nil {
			steps, noSteps = recorded, nil
		}
		noSteps = cmp.Or(noSteps, err)
	}
	if !b.hasTraces() && steps == nil {
		if noSteps != nil {
			fault = errors.Join(fault, fmt.Errorf("%s: %w; name one of them", execution.Source, noSteps))
		}
		return nil, errors.Join(fault, b.noTraces())
	}
	if err := b.filter.check(); err != nil {
		return nil, err
	}

	e := &explanation{
		build: b, steps: steps, top: options.Top, asked: options.Asked, all: sumOf(b.units),
		usedTemplates: b.templates.usage(), usedHeaders: b.headers.usage(), inclusions: followIncludes(b.includes),
	}
	e.Source, e.ownLines = execution.Source, e.inclusions.ownLines()
	if err := e.rank(ctx); err != nil {
		return nil, err
	}
	e.measureTraces()
	if steps != nil {
		e.measureSteps(steps)
	} else if noSteps != nil {
		e.Lack(elapsedTime, noSteps.Error(), "analyze or record one build at a time")
	}
	e.addTables()
	e.addWarnings()
	e.addAdvice()
	e.addNotes()
	if options.Charts {
		if err := e.addFlames(ctx, options.Export != ""); err != nil {
			return nil, err
		}
		e.Observed = []observed.Source{e.timeline()}
	}
	return []analyzer.Result{e.Result}, fault
}

// explanation is a result in the making.
type explanation struct {
	analyzer.Result
	*build
	steps      *steps // nil without a ninja log or a record of processes
	top, asked int    // as in analyzer.Options

	all                        unit // the sum of the compiled ones
	usedTemplates, usedHeaders usage
	inclusions                 *inclusions
	ownLines                   []includeLine
	rankings                   map[string]*ranking // by the names of their tables
}

// share is a part of the compile time, in percent.
func (e *explanation) share(time int64) float64 { return percent(time, e.all.total) }

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
