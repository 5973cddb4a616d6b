// Package analyze explains a run, or files from anywhere.
//
// It needs neither the workload nor the host that produced its input, and the
// same input always gives the same report.
package analyze

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/compare"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/pack"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Options say how much of a report is wanted.
type Options struct {
	Top    int  // rows of each table; 0 keeps all
	Charts bool // gather what the HTML page draws
	// Export names the format for which the report will be given to Export.
	Export string
	// Flags holds values for the names that Flags lists; a switch is "true".
	Flags map[string]string
	Stdin io.Reader // what the path "-" reads
	// Progress, if set, is told the files and bytes done and in all. Any
	// goroutine may call it.
	Progress func(files, allFiles int, bytes, allBytes int64)
	// Comparison holds the baseline, the tolerance and further limits.
	Comparison Comparison
}

func (o Options) forAnalyzers() analyzer.Options {
	return analyzer.Options{Top: o.Top, Charts: o.Charts || o.Export != "", Export: o.Export, Flags: o.Flags, Progress: o.Progress}
}

// Paths analyzes one run (its folder or pack, latest or latest~1), or any number of
// files and folders together. A run's variants are compared with its first, or
// everything with the baseline of the options, and limits are checked.
func Paths(ctx context.Context, paths []string, options Options) (*report.Report, error) {
	settings, err := options.Comparison.settings(options.Charts)
	if err != nil {
		return nil, err
	}
	hasBaseline := options.Comparison.Baseline != ""
	candidate, err := study(ctx, paths, options, hasBaseline)
	if err != nil {
		return nil, err
	}
	var verdicts []report.Section
	switch {
	case options.Export != "":
	case hasBaseline:
		if verdicts, err = candidate.against(ctx, options, settings); err != nil {
			return nil, err
		}
	default:
		verdicts = compare.Variants(candidate.sides, settings)
	}
	r := &report.Report{Sections: slices.Concat(candidate.state, compare.Hosts(candidate.sides), verdicts, compare.Scaling(candidate.sides, options.Charts), candidate.sections)}
	if run := candidate.run; run != nil {
		r.Run, r.Repeat = filepath.ToSlash(run.Dir), resolved.Quote("perfrig", "run", run.Dir)
		if run.Unpacked != "" {
			r.Repeat = ""
		}
	}
	return finished(r, options), nil
}

// studied is what the analyzers made of a run, or of loose files.
type studied struct {
	name     string
	run      *rundir.Run // nil for loose files
	state    []report.Section
	sections []report.Section
	sides    []*compare.Side
}

// study analyzes the paths. What will be compared keeps every row of its
// tables, since a row that was cut off would look new.
func study(ctx context.Context, paths []string, options Options, compared bool) (*studied, error) {
	for _, path := range paths {
		dir, err := rundir.Locate(path)
		switch {
		case err != nil:
			return nil, err
		case !rundir.IsRun(dir) && !pack.Is(dir):
			continue
		case len(paths) > 1:
			return nil, fmt.Errorf("%s is a run, which is analyzed by itself; perfrig compare takes two", path)
		case !rundir.IsRun(dir):
			return studyPack(ctx, dir, options, compared)
		}
		run, err := rundir.Open(dir)
		if err != nil {
			return nil, err
		}
		return studyRun(ctx, run, options, compared)
	}
	return studyLoose(ctx, paths, options, compared)
}

// finished stamps the report and cuts its tables.
func finished(r *report.Report, options Options) *report.Report {
	r.Schema = report.Schema
	for i := range r.Sections {
		for j, table := range r.Sections[i].Tables {
			if options.Top > 0 && !table.Whole && len(table.Rows) > options.Top {
				table.Omitted += len(table.Rows) - options.Top
				table.Rows = table.Rows[:options.Top]
				r.Sections[i].Tables[j] = table
			}
		}
	}
	return r
}
