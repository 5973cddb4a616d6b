// Package analyze explains a run, or files from anywhere.
//
// It needs neither the workload nor the host that produced its input, and the
// same input always gives the same report.
package analyze

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/compare"
	"github.com/perfrig/perfrig/analyze/internal/discover"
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

func studyLoose(ctx context.Context, paths []string, options Options, compared bool) (*studied, error) {
	loose, err := discover.Files(ctx, paths, options.Stdin)
	if err != nil {
		return nil, err
	}
	defer loose.Close()
	found, err := examine(ctx, loose.Subject, options, compared)
	if err != nil {
		return nil, err
	}
	if len(found.sections) == 0 {
		if err := errors.Join(append(found.faults, loose.Unreadable...)...); err != nil {
			return nil, err
		}
		return nil, nothingIn(paths, loose)
	}
	result := &studied{name: strings.Join(paths, ", "), sides: []*compare.Side{{Sections: found.sections}}}
	for _, section := range found.sections {
		result.sections = append(result.sections, section.Section)
	}
	result.sections = append(result.sections, inputSection(append(found.faults, loose.Unreadable...))...)
	return result, nil
}

func nothingIn(paths []string, loose *discover.Loose) error {
	where := strings.Join(paths, ", ")
	files := loose.Subject.Executions[0].All
	switch {
	case len(files) == 1 && files[0].Named && files[0].Size == 0:
		return fmt.Errorf("%s is empty", files[0].Path)
	case len(files) == 1 && files[0].Named:
		return fmt.Errorf("%s is no trace, profile or log that perfrig knows; perfrig analyze --help lists them", files[0].Path)
	case len(loose.Runs) > 0:
		return fmt.Errorf("%s holds runs, such as %s: name one, or latest", where, loose.Runs[len(loose.Runs)-1])
	}
	return fmt.Errorf("no traces under %s: was it compiled with -ftime-trace? Nothing else there is a profile or log that perfrig knows", where)
}

// inputSection reports what could not be read, so that nothing is left out in silence.
func inputSection(faults []error) []report.Section {
	section := report.Section{Analyzer: "input", Title: "Input"}
	for _, err := range faults {
		section.Findings = append(section.Findings, unreadable(err))
	}
	if len(section.Findings) == 0 {
		return nil
	}
	return []report.Section{section}
}

func unreadable(err error) report.Finding {
	return report.Finding{Code: "unreadable_input", Level: report.Warning, Message: err.Error()}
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
