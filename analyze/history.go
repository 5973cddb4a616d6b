package analyze

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/judge/history"
	"github.com/perfrig/perfrig/analyze/internal/read/entries"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/pack"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// HistoryOptions say what History looks at. Their texts are as the user types them.
type HistoryOptions struct {
	// Tolerance is the largest change that is no step; "1%" when empty.
	Tolerance string
	// Ignore names conditions that may differ within a series, and Force lets all differ.
	Ignore []string
	Force  bool
	// Metrics keeps only those of these names, and Higher says that more is better of those. Both take *.
	Metrics, Higher []string
	// Since is a commit. The steps up to it are accepted, and no longer count as in force.
	Since string

	// These are as in Options.
	Top    int
	Charts bool
	Stdin  io.Reader
}

// History finds the steps in the figures of many commits. A path is a history file, a run, a pack, a folder
// of runs, the data.js of github-action-benchmark, or a CSV. With none, it reads the runs under ./perfrig-runs.
func History(ctx context.Context, paths []string, options HistoryOptions) (*report.Report, error) {
	verdicts, err := Comparison{Tolerance: options.Tolerance}.settings(false)
	if err != nil {
		return nil, err
	}
	ignored, err := ignoredFields(options.Ignore, append(compare.Fields(), compare.HostField))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		if _, err := os.Stat(rundir.DefaultRoot); err != nil {
			return nil, fmt.Errorf("there are no runs under ./%s; name a history file", rundir.DefaultRoot)
		}
		paths = []string{rundir.DefaultRoot}
	}
	reader := historyReader{settings: verdicts, stdin: options.Stdin}
	for _, path := range paths {
		if err := reader.read(ctx, path); err != nil {
			return nil, err
		}
	}
	section, err := history.Section(reader.entries, history.Settings{
		Tolerance: verdicts.Tolerance, Metrics: options.Metrics, Higher: options.Higher, Since: options.Since,
		Ignores: func(field string) bool { return options.Force || slices.Contains(ignored, field) },
		Charts:  options.Charts,
	})
	if err != nil {
		return nil, err
	}
	section.Source = units.List(paths, 3)
	section.Findings = append(section.Findings, reader.leftOut...)
	r := reportOf(section)
	r.Repeat = resolved.Quote(append([]string{"perfrig", "history"}, paths...)...)
	return finished(r, Options{Top: options.Top}), nil
}

// HistoryGate judges a report of History. It is Exceeded while a step for the worse is in force.
// A history that is too short to show a step passes with that reason, since every history begins so.
func HistoryGate(r *report.Report) Gate {
	var gate Gate
	for _, section := range r.Sections {
		for _, finding := range section.Findings {
			if finding.Code == history.StepInForce.Code {
				gate.Status = Exceeded
			}
			if finding.Code == history.StepInForce.Code || finding.Code == history.TooShort.Code {
				gate.Reasons = append(gate.Reasons, asError(finding.Message))
			}
		}
	}
	return gate
}

// historyReader gathers entries, and what it had to leave out.
type historyReader struct {
	settings compare.Settings
	stdin    io.Reader
	entries  []entries.Entry
	leftOut  []report.Finding
}

func (h *historyReader) read(ctx context.Context, name string) error {
	path, err := rundir.Locate(name)
	if err != nil {
		return err
	}
	if rundir.IsRun(path) || pack.Is(path) {
		return h.readRun(ctx, path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return h.readFolder(ctx, path)
	}
	stream := h.stdin
	if path != "-" || h.stdin == nil {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		stream = file
	}
	if err := h.readFile(ctx, path, stream); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (h *historyReader) readFile(ctx context.Context, path string, stream io.Reader) error {
	text, err := input.Decode(stream)
	if err != nil {
		return err
	}
	file, err := entries.Read(input.Until(ctx, text))
	if err != nil {
		return err
	}
	if len(file.Entries) == 0 {
		return errors.New("it holds no figures yet")
	}
	h.entries = append(h.entries, file.Entries...)
	h.leftOut = append(h.leftOut, history.LeftOut.SkippedLines(file.Damaged, path)...)
	if len(file.TextColumns) > 0 {
		finding := history.LeftOut.Sayf("%s has no numbers under %s.", path, units.List(file.TextColumns, 5))
		finding.Level = report.Note
		h.leftOut = append(h.leftOut, finding)
	}
	return nil
}

func (h *historyReader) readRun(ctx context.Context, path string) error {
	found, err := study(ctx, []string{path}, Options{Top: 1})
	if err == nil {
		h.entries = append(h.entries, found.entries(h.settings)...)
	}
	return err
}

// readFolder takes the runs and packs in a folder. One that is damaged does not cost the others.
func (h *historyReader) readFolder(ctx context.Context, dir string) error {
	names, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	before := len(h.entries)
	for _, name := range names {
		path := filepath.Join(dir, name.Name())
		if !rundir.IsRun(path) && !pack.Is(path) {
			continue
		}
		if err := h.readRun(ctx, path); err != nil {
			h.leftOut = append(h.leftOut, history.LeftOut.Of("A run could not be read.", err.Error()))
		}
	}
	if len(h.entries) == before && ctx.Err() == nil {
		return fmt.Errorf("%s holds no run or pack with figures; name a history file, a data.js or a CSV", dir)
	}
	return ctx.Err()
}
