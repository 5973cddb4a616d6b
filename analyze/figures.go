package analyze

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/read/entries"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

// Lead gives the Lead of a run's report, or nil. It analyzes the run only if its stored report lacks one.
func Lead(ctx context.Context, dir string) *report.Metric {
	var stored struct{ Lead *report.Metric }
	text, err := os.ReadFile(filepath.Join(dir, rundir.ReportJSON))
	if err == nil && json.Unmarshal(text, &stored) == nil && stored.Lead != nil {
		return stored.Lead
	}
	found, err := study(ctx, []string{dir}, Options{Top: 1})
	if err != nil {
		return nil
	}
	return found.lead(defaultSettings())
}

func (s *studied) lead(settings compare.Settings) *report.Metric {
	for _, m := range slices.Backward(s.measurements) {
		if m.WorkloadID() != s.measurements[0].WorkloadID() {
			continue
		}
		figures := compare.Figures(m, settings)
		if len(figures) > 0 && figures[0].Leads && stats.Finite(figures[0].Value) {
			f := figures[0]
			return &report.Metric{Name: f.Name, Unit: f.Unit, Statistic: f.Statistic, Value: f.Value, Better: f.Better}
		}
	}
	return nil
}

// BeginHistory creates a history file if there is none, and refuses one that could not be appended to.
func BeginHistory(path string) error { return entries.Append(path, nil) }

func (s *studied) appendTo(path string, settings compare.Settings) error {
	if s.run == nil {
		return errors.New("only the figures of a run go into a history, and loose files have no commit")
	}
	lines, err := entries.Lines(s.entries(settings))
	if err != nil {
		return err
	}
	return entries.Append(path, lines)
}

// entries gives one for each variant of a run. The run has been read without its secrets, so they hold none.
func (s *studied) entries(settings compare.Settings) []entries.Entry {
	var all []entries.Entry
	for _, m := range s.measurements {
		if len(m.Executions) == 0 || s.isBisection {
			continue
		}
		entry := entries.Entry{
			Format: entries.Format, Time: s.run.Started.UTC(), Commit: m.Series[0].Revision,
			Workload: m.Workload, Params: m.Params, Variant: m.Variant, Conditions: compare.Conditions(m),
		}
		entry.Recipe, entry.Command = s.invocation(m)
		if git := m.Run.Git; git != nil && entry.Commit == "" {
			entry.Commit, entry.Parent, entry.Committed = git.Commit, git.Parent, git.Committed
			entry.Dirty = git.Dirty != nil && *git.Dirty
		}
		for _, f := range compare.Figures(m, settings) {
			// The peak of a tree of one process is the baseline for a later commit that starts several.
			isKept := f.Major || !f.Detail || f.Name == analyzer.TreePeakMemory
			if isKept && !f.Arbitrary && stats.Finite(f.Value) {
				entry.Figures = append(entry.Figures, entries.Figure{
					Name: f.Name, Labels: f.Labels, Value: f.Value, Unit: f.Unit,
					Better: string(f.Better), Minor: !f.Major,
				})
			}
		}
		all = append(all, entry)
	}
	return all
}

// invocation gives the arguments that make perfrig bisect measure the same, and the command if it was typed.
func (s *studied) invocation(m *compare.Measurement) (recipe, command []string) {
	typed := s.run.Recipe.Invocation()
	if typed.Source == "bench" { // it has no recipe that could be named
		for _, word := range m.Series[0].Command {
			command = append(command, string(word))
		}
		return nil, command
	}
	recipe = []string{typed.Source}
	isNamed := func(other *compare.Measurement) bool { return other.Workload != s.run.Recipe.Name }
	if slices.ContainsFunc(s.measurements, isNamed) {
		recipe = append(recipe, "--workload", m.Workload)
	}
	if m.Variant != "" {
		recipe = append(recipe, "--variant", m.Variant)
	}
	for _, assignment := range typed.Set {
		name, _, _ := strings.Cut(assignment, "=")
		if _, isOfMatrix := m.Params[name]; !isOfMatrix {
			recipe = append(recipe, "--set", assignment)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Params)) {
		recipe = append(recipe, "--set", name+"="+m.Params[name])
	}
	for _, assignment := range typed.Env {
		recipe = append(recipe, "--env", assignment)
	}
	return recipe, typed.Command
}
