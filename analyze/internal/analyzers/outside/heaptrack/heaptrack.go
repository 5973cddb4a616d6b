// Package heaptrack says who allocates, from heaptrack's data file.
package heaptrack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/read/heaptrack"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// Analyzer reads heaptrack's data files.
type Analyzer struct{}

// Analyze gives a section for each file.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	explain := func(execution *analyzer.Execution, file *analyzer.File, r io.Reader) (analyzer.Result, error) {
		recording, err := heaptrack.Read(r)
		if err != nil {
			return analyzer.Result{}, err
		}
		signalled := execution.Record != nil && execution.Record.Signal != ""
		result := resultOf(recording, file.Path, signalled, options)
		if peak.whyAbsent(recording, signalled) == "" {
			result.Findings = append(subject.Coverage(execution, recording.Total.AtPeak), result.Findings...)
		}
		return result, nil
	}
	results, err := analyzer.EachText(ctx, subject, explain)
	return results, errors.Join(err, subject.EmptyFiles(heaptrack.HasName))
}

func resultOf(h *heaptrack.Recording, file string, signalled bool, options analyzer.Options) analyzer.Result {
	result := caveats(h, file, signalled)
	all := h.Stacks()
	for _, m := range measures {
		reason := m.whyAbsent(h, signalled)
		if reason == "" {
			result.Measure(m.metric(), float64(m.of(h.Total)))
		} else {
			result.Lack(m.metric(), reason, "")
		}
		if m.of(h.Total) == 0 || m == leaked && reason != "" {
			continue
		}
		weight := func(s *heaptrack.Stack) int64 { return m.of(s.Cost) }
		ranked := lists.Filter(all, func(s *heaptrack.Stack) bool { return weight(s) != 0 })
		slices.SortStableFunc(ranked, func(a, b *heaptrack.Stack) int { return cmp.Compare(weight(b), weight(a)) })
		result.Show(analyzer.Fill(m.table().Of(), ranked, options.Top, rowOf))
		if m.hasFinding() {
			result.Say(m.topFinding(ranked[0], h.Total))
		}
		if options.Charts && m != temporary {
			result.Draw(chart.Flame{
				Caption: chart.Caption{Title: "Flame graph of " + m.title},
				Profile: m.profile(h, options.Export == "pprof"),
			})
		}
	}
	return result
}

func (m *measure) whyAbsent(h *heaptrack.Recording, signalled bool) string {
	switch {
	case h.Cut != nil || h.Skipped.Lines > 0:
		return "the recording is damaged"
	case m == leaked && (signalled || !h.Exited):
		return "the program ended abruptly, and its last frees are not recorded"
	}
	return ""
}

func rowOf(s *heaptrack.Stack) report.Row {
	row := report.Row{"function": functionOf(s), "stack": stackText(s)}
	for _, m := range measures {
		row[m.column] = m.of(s.Cost)
	}
	if s.Where != "" {
		row["line"] = s.Where
	}
	return row
}

func (m *measure) topFinding(first *heaptrack.Stack, total heaptrack.Cost) report.Finding {
	part, whole := float64(m.of(first.Cost)), float64(m.of(total))
	finding := m.finding().Of(
		fmt.Sprintf("%s of the %s come from one stack, in %s.", units.Percent(100*part/whole), m.title, callerOf(first)),
		units.Format(part, m.unit)+" of "+units.Format(whole, m.unit))
	const many = 1000
	if m == count && first.Count >= many && first.Temporary > first.Count/2 {
		finding.Level, finding.Next = report.Advice, "keep one buffer, or use the stack"
		finding.Evidence += fmt.Sprintf("; %s are freed at once", units.Count(first.Temporary))
	}
	return finding
}

// launchers start another program, which heaptrack does not follow.
const launchers = "sh bash dash zsh env time timeout nice taskset numactl"

// caveats starts a result with what makes its figures incomplete.
func caveats(h *heaptrack.Recording, file string, signalled bool) (result analyzer.Result) {
	result.Say(linesSkipped.SkippedLines(h.Skipped, file)...)
	if h.Cut != nil {
		result.Say(cut.Cut(file, h.Cut.Error()))
	} else if h.Total.Count == 0 {
		result.Say(empty.Sayf("%s holds no allocation.", file))
	}
	mayLack := ", so " + file + " may lack its last allocations."
	if signalled {
		result.Say(killed.Of("A signal ended the program"+mayLack, ""))
	} else if h.Cut == nil && !h.Exited {
		const next = "let it call exit; of a program that starts another, record the other"
		result.Say(killed.Try(next).Of("The program ended by _exit, an exec or a signal"+mayLack, h.Command))
	}
	if h.Attached {
		result.Say(attached.Sayf("%s starts when heaptrack attached; earlier allocations are not in it.", file))
	}
	program, _, _ := strings.Cut(h.Command, " ")
	name := path.Base(program)
	if slices.Contains(strings.Fields(launchers), name) {
		message := fmt.Sprintf("%s holds the allocations of %s, not of the programs that it starts.", file, name)
		result.Say(launcher.Of(message, h.Command))
	}
	return result
}
