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

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/pack"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Options say how much of a report is wanted. The zero value gives every row, and no charts.
type Options struct {
	// Top is how many rows of each table are kept; 0 keeps all.
	Top int
	// Charts gathers what the HTML page draws, and the further rows that it sorts and filters.
	Charts bool
	// Flags holds values for the flags of the Catalog; a switch is "true".
	Flags map[string]string
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Progress may be nil. Any goroutine may call it.
	Progress func(Progress)
	// Comparison holds the baseline, the tolerance and further limits.
	Comparison Comparison
	// History names a history file, to which Paths appends the figures of a run.
	History string

	export   string // the format for which Export wants the charts
	compared bool   // whether the results will be set against others
	// standIns are a test's analyzers, in place of the built-in ones.
	standIns []analyzer.Analyzer
}

// Progress is how much of its input an analyzer has read.
type Progress struct {
	Files, AllFiles int
	Bytes, AllBytes int64
}

func (o Options) forAnalyzers() analyzer.Options {
	options := analyzer.Options{
		Top: o.Top, Charts: o.Charts || o.export != "", Compared: o.compared, Export: o.export, Flags: o.Flags,
	}
	if o.Progress != nil {
		options.Progress = func(files, allFiles int, bytes, allBytes int64) {
			o.Progress(Progress{files, allFiles, bytes, allBytes})
		}
	}
	return options
}

// Paths analyzes one run (its folder or pack, latest or latest~1), or any number of
// files and folders together. A run's variants are compared with its first, or
// everything with the baseline of the options, and limits are checked.
func Paths(ctx context.Context, paths []string, options Options) (*report.Report, error) {
	settings, err := options.Comparison.settings(options.Charts)
	if err != nil {
		return nil, err
	}
	options.compared = options.Comparison.Baseline != ""
	candidate, err := study(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	var verdicts []report.Section
	switch {
	case options.export != "":
	case options.compared:
		var compared comparison
		compared, err = candidate.against(ctx, options, settings)
		verdicts = compared.sections
	case candidate.pair != nil:
		verdicts, err = compare.Artifacts(candidate.pair[0], candidate.pair[1], settings)
	default:
		verdicts = compare.Variants(candidate.measurements, settings)
		if candidate.isBisection {
			keepToTheAnswer(verdicts, candidate.sections)
		}
	}
	if err != nil {
		return nil, err
	}
	r := &report.Report{
		Sections: slices.Concat(candidate.state, compare.Hosts(candidate.measurements), verdicts,
			compare.Scaling(candidate.measurements, settings), candidate.sections),
	}
	if run := candidate.run; run != nil {
		r.About = candidate.about("")
		r.Run, r.Repeat = filepath.ToSlash(run.Dir), resolved.Quote("perfrig", "run", run.Dir)
		if run.Unpacked != "" {
			r.Repeat = ""
		}
		r.Lead = candidate.lead(settings)
	}
	if options.History != "" {
		if err := candidate.appendTo(options.History, settings); err != nil {
			return nil, err
		}
	}
	return finished(r, options), nil
}

// studied is what the analyzers made of a run, or of loose files.
type studied struct {
	name         string
	run          *rundir.Run // nil for loose files
	state        []report.Section
	sections     []report.Section
	measurements []*compare.Measurement
	// pair is the baseline and the candidate of a file that holds both.
	pair []*compare.Measurement
	// isBisection says that state has the answer, and that the rest is of the two commits that it names.
	isBisection bool
}

func study(ctx context.Context, paths []string, options Options) (*studied, error) {
	if len(paths) == 0 {
		return nil, errors.New("no path to analyze; give a run, such as latest, or files")
	}
	if err := checkFlags(options.Flags); err != nil {
		return nil, err
	}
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
			return studyPack(ctx, dir, options)
		}
		run, err := rundir.Open(dir)
		if err != nil {
			return nil, err
		}
		if note := pack.NoteIn(dir); note != nil {
			run.Notes = append(run.Notes, *note)
		}
		return studyRun(ctx, run, options)
	}
	return studyLoose(ctx, paths, options)
}

// finished stamps the report and cuts its tables.
func finished(r *report.Report, options Options) *report.Report {
	r.Schema = report.Schema
	for _, section := range r.Sections {
		for i, whole := range section.Tables {
			table := view.Cut(whole, options.Top)
			if options.Charts && len(table.Rows) < len(whole.Rows) {
				table.Rest = whole.Rows[len(table.Rows):]
			}
			section.Tables[i] = table
		}
	}
	return r
}
