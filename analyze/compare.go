package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
)

// Comparison says what is compared with what, and how strictly. Its texts are
// as the user types them. The zero value compares a run's variants with its first.
type Comparison struct {
	// Baseline is a run, or for loose files others of their kind.
	Baseline string
	// Tolerance is the change that still counts as the same; "1%" when empty.
	Tolerance string
	// Limits add to the recipe's, as in "peak_rss:max=2GiB,worse_by=5%".
	Limits []string
	// FailOnRegression puts worse_by 10% on the workload's own figures, its wall time and its peak RSS.
	FailOnRegression bool
	// FailOnUnclear counts a limit that the data cannot decide as exceeded.
	FailOnUnclear bool
	// Ignore names conditions that may differ between two runs, and Force lets all differ.
	Ignore []string
	Force  bool
	// OrderEffects asks whether order matters, in place of verdicts.
	OrderEffects bool
}

// defaultTolerance is in percent.
const defaultTolerance = 1

var declaredMetrics = sync.OnceValue(func() []analyzer.Metric {
	metricsOf := func(about analyzer.About) []analyzer.Metric { return about.Metrics }
	return slices.Clip(slices.Concat(lists.Map(abouts(), metricsOf)...))
})

func defaultSettings() compare.Settings {
	return compare.Settings{Tolerance: defaultTolerance, Metrics: declaredMetrics()}
}

func (c Comparison) settings(charts bool) (compare.Settings, error) {
	settings := defaultSettings()
	settings.FailOnRegression = c.FailOnRegression
	settings.Force = c.Force
	settings.Charts = charts
	if c.Tolerance != "" {
		var err error
		if settings.Tolerance, err = units.ParsePercent(c.Tolerance); err != nil {
			return settings, fmt.Errorf("--tolerance: %w", err)
		}
	}
	for _, text := range c.Limits {
		limit, err := compare.ParseLimit(text)
		if err != nil {
			return settings, fmt.Errorf("--limit %s: %w", text, err)
		}
		settings.Limits = append(settings.Limits, limit)
	}
	var err error
	if settings.Ignore, err = ignoredFields(c.Ignore, compare.Fields()); err != nil {
		return settings, err
	}
	if c.Baseline == "" && (c.Force || len(c.Ignore) > 0) {
		return settings, errors.New("--ignore and --force waive checks between two runs, so they need --baseline RUN")
	}
	if c.OrderEffects && (len(c.Limits) > 0 || c.FailOnRegression || c.FailOnUnclear) {
		return settings, errors.New("--order-effects gives no verdicts, so it takes no limits")
	}
	return settings, nil
}

func ignoredFields(typed, known []string) (fields []string, err error) {
	for _, text := range typed {
		field := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(text))
		if !slices.Contains(known, field) {
			hint := cmp.Or(suggest.Hint(field, known), "; the choices are "+strings.Join(known, ", "))
			return nil, fmt.Errorf("--ignore: unknown field %q%s", text, hint)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// Compare sets a run, or loose files, against a baseline, which takes the place
// of that in the options. The report holds the comparison alone; Paths gives it
// together with the analysis.
func Compare(ctx context.Context, baseline, candidate string, options Options) (*report.Report, error) {
	options.Comparison.Baseline, options.compared = baseline, true
	if baseline == "" {
		return nil, errors.New("there is no baseline to compare with")
	}
	settings, err := options.Comparison.settings(options.Charts)
	if err != nil {
		return nil, err
	}
	found, err := study(ctx, []string{candidate}, options)
	if err != nil {
		return nil, err
	}
	compared, err := found.against(ctx, options, settings)
	if err != nil {
		return nil, err
	}
	if !compared.refused {
		compared.sections = append(compared.sections, found.warnings("candidate")...)
	}
	return finished(&report.Report{
		Sections: compared.sections, Repeat: resolved.Quote("perfrig", "compare", compared.baseline.name, found.name),
		About: append(compared.baseline.aboutSide("baseline"), found.aboutSide("candidate")...),
	}, options), nil
}

// comparison is what came of setting a run, or loose files, against a baseline.
type comparison struct {
	baseline *studied
	sections []report.Section
	// refused says that the conditions differ so that nothing was compared.
	// Warnings about the figures would then only bury the reasons.
	refused bool
}

// against analyzes the baseline, and compares s with it.
func (s *studied) against(
	ctx context.Context, options Options, settings compare.Settings,
) (result comparison, err error) {
	if options.Comparison.Baseline == "-" && s.name == "-" {
		return result, errors.New("only one side can come from standard input")
	}
	baseline, err := study(ctx, []string{options.Comparison.Baseline}, options)
	if err != nil {
		return result, err
	}
	result.baseline = baseline
	switch {
	case (baseline.run == nil) != (s.run == nil):
		err = errors.New("only one of them is a run; give two runs, or two files or folders of one kind")
	case options.Comparison.OrderEffects && s.run == nil:
		err = errors.New("order effects are seen only between two runs")
	case options.Comparison.OrderEffects:
		result.sections = compare.OrderEffects(baseline.measurements, s.measurements, settings)
	case s.run == nil:
		result.sections, err = compare.Artifacts(baseline.measurements[0], s.measurements[0], settings)
	default:
		result.sections, result.refused = compare.Runs(baseline.measurements, s.measurements, settings)
	}
	if err != nil {
		return result, fmt.Errorf("cannot compare %s with %s: %w", baseline.name, s.name, err)
	}
	result.sections[0].Source = baseline.name + " → " + s.name
	if !result.refused {
		result.sections = append(result.sections, baseline.warnings("baseline")...)
	}
	return result, nil
}

// warnings carries into a comparison what may make one side's figures mislead.
func (s *studied) warnings(role string) []report.Section {
	var sections []report.Section
	for _, section := range slices.Concat(s.state, s.sections) {
		var findings []report.Finding
		for _, finding := range section.Findings {
			if finding.Level == report.Warning {
				finding.Table, finding.Chart = "", ""
				findings = append(findings, finding)
			}
		}
		if len(findings) > 0 {
			sections = append(sections, report.Section{
				Analyzer: compare.Name, Kind: role, Title: "Warnings of the " + role,
				Findings: findings,
				Workload: section.Workload, Params: section.Params, Variant: section.Variant, Host: section.Host,
				Labels: analyzer.WithLabel(section.Labels, "side", role),
			})
		}
	}
	return sections
}
