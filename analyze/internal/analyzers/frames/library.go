package frames

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/trace"
	"github.com/perfrig/perfrig/analyze/internal/read/aps5"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
)

// summaries is one summary file.
type summaries struct {
	path    string
	lines   []*summary.Line
	skipped summary.Skipped
	err     error
}

func readSummaries(file *analyzer.File) *summaries {
	s := &summaries{path: file.Path}
	r, err := file.Open()
	if err != nil {
		s.err = err
		return s
	}
	defer r.Close()
	s.lines, s.skipped, err = summary.Read(r, file.Path)
	if len(s.lines) == 0 {
		s.err = file.Fault(cmp.Or(err, errors.New("has no whole AnyPS5 summary line")))
	}
	return s
}

// library holds the summary files of one execution, and knows which lines went to a trace.
type library struct {
	inputs  []*summaries // those to be reported on in their own right
	flagged *summaries
	all     []*summaries // with those that were found beside a trace
	taken   map[*summary.Line]bool
}

func newLibrary(files []*analyzer.File, flagged *summaries) *library {
	l := &library{inputs: lists.Map(files, readSummaries), flagged: flagged, taken: map[*summary.Line]bool{}}
	l.all = slices.Clone(l.inputs)
	if flagged != nil {
		l.all = append(l.all, flagged)
	}
	return l
}

// lineFor finds the summary line of a trace: by the trace's name, or for a
// renamed trace by its frame times. It gives nil if there is none.
func (l *library) lineFor(file *analyzer.File, t *trace.Trace) *summary.Line {
	sources := []*summaries{l.flagged}
	if l.flagged == nil {
		sources = append([]*summaries{l.beside(file)}, l.inputs...)
	}
	for _, byName := range []bool{true, false} {
		for _, source := range sources {
			// A later run with the same pid has overwritten the trace, so the last line counts.
			for _, line := range slices.Backward(source.lines) {
				isNamed := input.Unpacked(line.Trace) == input.Unpacked(filepath.Base(file.Path))
				if isNamed == byName && digest.Describes(line, t, !byName) {
					l.taken[line] = true
					return line
				}
			}
		}
	}
	return nil
}

// beside is the summary file in a trace's folder, which may have no lines.
func (l *library) beside(file *analyzer.File) *summaries {
	path := filepath.Join(filepath.Dir(file.Path), aps5.SummaryName)
	for _, known := range l.all {
		if filepath.Clean(known.path) == path {
			return known
		}
	}
	if file.Stored != "" {
		return &summaries{} // a stream has no folder, and all that an archive holds is known
	}
	found := readSummaries(&analyzer.File{Path: path})
	l.all = append(l.all, found)
	return found
}

// rest gives the lines of the inputs that no trace took.
func (l *library) rest() (windows []*summary.Line, runs [][]*summary.Line) {
	for _, input := range l.inputs {
		left := lists.Filter(input.lines, func(line *summary.Line) bool { return !l.taken[line] })
		moreWindows, moreRuns, err := summary.Split(left)
		input.err = cmp.Or(input.err, err)
		windows = append(windows, moreWindows...)
		runs = append(runs, moreRuns...)
	}
	return windows, runs
}

func (l *library) faults() (faults error) {
	for _, source := range l.all {
		if !errors.Is(source.err, fs.ErrNotExist) {
			faults = errors.Join(faults, source.err)
		}
	}
	return faults
}

func (l *library) sayLosses(section *analyzer.Result) {
	for _, source := range l.all {
		if source.err != nil {
			continue
		}
		if lines := source.skipped.Lines; lines > 0 {
			first := fmt.Sprintf("the first is %s:%d", source.path, source.skipped.First)
			section.Say(summaryLinesSkipped.Skipped(lines, "line", "the summary file", first))
		}
		if err := source.skipped.Err; err != nil {
			section.Say(summaryCut.Cut("The summary file", fmt.Sprintf("%s: %v", source.path, err)))
		}
	}
}

func readBenches(files []*analyzer.File) (benches []*summary.Bench, faults error) {
	for _, file := range files {
		bench, err := analyzer.Parse(file, func(r io.Reader) (*summary.Bench, error) {
			return summary.ReadBench(r, file.Path)
		})
		faults = errors.Join(faults, err)
		if err == nil {
			benches = append(benches, bench)
		}
	}
	return benches, faults
}
