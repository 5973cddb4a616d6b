package examine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
)

// ParseStretch reads a value of --during such as 2s..3.5s. Either end may be left out. The name of a span gives nil.
func ParseStretch(text string) (*observed.Selection, error) {
	from, to, isRange := strings.Cut(text, "..")
	isTime := func(end string) bool { return end == "" || strings.ContainsAny(end[:1], "-0123456789.") }
	from, to = strings.TrimSpace(from), strings.TrimSpace(to)
	if !isRange || !isTime(from) || !isTime(to) {
		return nil, nil
	}
	start, badStart := units.ParseDuration(cmp.Or(from, "0"))
	end, badEnd := units.ParseDuration(cmp.Or(to, "0"))
	if err := cmp.Or(badStart, badEnd); err != nil {
		return nil, fmt.Errorf("--during %s: %w", text, err)
	}
	const latest = 1 << 61 // leaves room to add a clock's reading
	window := observed.Window{Start: min(int64(start), latest), End: min(int64(end), latest)}
	if to == "" {
		window.End = latest
	}
	if window.Duration() == 0 {
		return nil, fmt.Errorf("--during %s: the stretch must end after it starts", text)
	}
	return &observed.Selection{Name: text, ByTime: true, Parts: []observed.Part{{Window: window}}}, nil
}

// narrow sets each execution's During from the flag. It gives what to say if no section is narrowed after all.
func narrow(ctx context.Context, all []analyzer.Analyzer, subject *analyzer.Subject, options analyzer.Options) error {
	wanted, given := options.Flags[analyzer.DuringFlag.Name]
	if !given {
		return nil
	}
	stretch, err := ParseStretch(wanted)
	if err != nil {
		return err
	}
	const needs = "it takes a perf.data or the captures samples and wall"
	if stretch != nil {
		for _, execution := range subject.Executions {
			execution.During = stretch
		}
		return fmt.Errorf("--during %s: nothing was recorded in that stretch; %s", wanted, needs)
	}
	if subject.Run == nil {
		return fmt.Errorf("--during %q: only a run aligns spans with samples; give a stretch such as 2s..3.5s", wanted)
	}

	search := spanSearch{wanted: wanted, parts: map[*analyzer.Execution][]observed.Part{}, names: map[string]bool{}}
	search.look(ctx, all, subject, options, false)
	if len(search.parts) == 0 { // a program, or a state of its threads, may have the name
		search.look(ctx, all, subject, options, true)
	}
	for _, execution := range subject.Executions {
		// A service with no such spans of its own keeps those of the command.
		if parts := search.parts[execution]; parts != nil || subject.Service == "" {
			execution.During = observed.SelectParts(wanted, parts)
		}
		execution.Questions = nil
		for _, service := range execution.Services {
			service.During = execution.During
		}
	}
	switch {
	case len(search.parts) > 0:
		return fmt.Errorf("--during %q: nothing was recorded during those spans; %s", wanted, needs)
	case search.unaligned != "":
		return fmt.Errorf("--during %q: the spans of that name, in %q, are not on the execution's clock",
			wanted, search.unaligned)
	}
	return fmt.Errorf("--during: no span is named %q%s", wanted, search.hint())
}

// spanSearch finds the spans of one name on the executions' timelines.
type spanSearch struct {
	wanted    string
	parts     map[*analyzer.Execution][]observed.Part
	names     map[string]bool // of some of the other aligned spans
	unaligned string          // a source that has the name, on another clock
}

// look runs either the analyzers that --during narrows, or the others. They will report their faults later.
func (s *spanSearch) look(
	ctx context.Context, all []analyzer.Analyzer, subject *analyzer.Subject, options analyzer.Options, narrowed bool,
) {
	options.Charts, options.Export, options.Progress = true, "perfetto", nil
	for _, a := range all {
		if slices.Contains(a.About().Flags, analyzer.DuringFlag) != narrowed {
			continue
		}
		for _, piece := range offers(subject, a.About(), nil) {
			_ = guarded(a, func() error {
				results, err := a.Analyze(ctx, piece, options)
				for _, result := range results {
					for _, source := range result.Observed {
						s.add(result.Execution, source)
					}
				}
				return err
			})
		}
	}
}

func (s *spanSearch) add(execution *analyzer.Execution, source observed.Source) {
	const mostNames = 10_000
	source, aligned := execution.Clock().Align(source)
	for _, track := range source.Tracks {
		if track.Task.Kind == observed.Sampled { // a sample is an instant, however wide it is drawn
			continue
		}
		track.Spans(observed.Always(), func(span observed.Span) {
			switch {
			case span.Name == s.wanted && aligned:
				part := observed.Part{Window: span.Window(), PID: track.Task.PID, TID: track.Task.TID}
				s.parts[execution] = append(s.parts[execution], part)
			case span.Name == s.wanted:
				s.unaligned = source.Name
			case aligned && len(s.names) < mostNames:
				s.names[span.Name] = true
			}
		})
	}
}

func (s *spanSearch) hint() string {
	names := slices.Sorted(maps.Keys(s.names))
	longer := lists.Filter(names, func(name string) bool { return strings.Contains(name, s.wanted) })
	const mostNamed = 8
	if len(longer) > 0 {
		return "; these hold it: " + units.List(longer, mostNamed)
	}
	if nearest, found := suggest.Nearest(s.wanted, names); found {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(names) > 0 {
		return "; there are " + units.List(names, mostNamed)
	}
	return "; the run has no spans on its executions' clocks"
}

// addAnswers gives each finding the first answer that there is for it.
func (e *Found) addAnswers(subject *analyzer.Subject) {
	var questions []*analyzer.Question
	for _, execution := range subject.Executions {
		questions = append(questions, execution.Questions...)
	}
	for _, section := range e.Sections {
		for i, finding := range section.Findings {
			question, found := lists.Find(questions, func(q *analyzer.Question) bool {
				return q.Answer != "" && q.Code == finding.Code && maps.Equal(q.Labels, section.Labels)
			})
			if found {
				section.Findings[i].Message += " " + question.Answer
				section.Findings[i].Next = cmp.Or(question.Next, finding.Next)
			}
		}
	}
}
