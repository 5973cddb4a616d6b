package timing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

var notANumber = analyzer.Warning("not_a_number", "")

// printed reads a recipe's metrics from the workload's output.
type printed struct{}

func (printed) About() analyzer.About {
	return analyzer.About{Name: "output", Title: "Metrics from output", Findings: []analyzer.Finding{notANumber}}
}

func (printed) Analyze(ctx context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	var results []analyzer.Result
	var fault error
	measured := map[string]bool{}
	for _, pass := range subject.Passes() {
		matchers, err := compile(pass[0].Series.Metrics)
		if err != nil {
			return results, err
		}
		if len(matchers) == 0 {
			continue
		}
		for _, execution := range pass {
			result, err := readMetrics(ctx, execution, matchers)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			fault = cmp.Or(fault, err)
			// An extra pass disturbs the workload, so the clean pass's figure is the one to show.
			for i, metric := range result.Metrics {
				result.Metrics[i].Detail = !execution.IsClean() && measured[metric.Name]
				measured[metric.Name] = measured[metric.Name] || execution.IsClean()
			}
			results = append(results, result)
		}
	}
	return results, fault
}

func compile(metrics []resolved.Metric) ([]*matcher, error) {
	matchers := make([]*matcher, len(metrics))
	for i, metric := range metrics {
		pattern, err := regexp.Compile(metric.Pattern)
		if err != nil {
			return nil, fmt.Errorf("metric %s: %w", metric.Name, err)
		}
		matchers[i] = newMatcher(metric, pattern)
	}
	return matchers, nil
}

func readMetrics(ctx context.Context, execution *analyzer.Execution, matchers []*matcher) (analyzer.Result, error) {
	for _, m := range matchers {
		m.matches = matches{}
	}
	result := analyzer.Result{Execution: execution}
	err := scanAll(ctx, execution, matchers)
	kept := slices.ContainsFunc(execution.All, func(file *analyzer.File) bool { return file.Name == rundir.StdoutLog })
	for _, m := range matchers {
		metric, scale := analyzer.FromRecipe(m.Metric)
		switch reason, remedy := m.whyAbsent(); {
		case err != nil: // a sum or a last value of half a log would be wrong
			result.Lack(metric, "the output could not be read to its end", "")
		case reason != "" && !kept:
			result.Lack(metric, rundir.StdoutLog+" is not in the run directory", "")
		case reason != "":
			result.Lack(metric, reason, remedy)
		case m.refused > 0:
			message := fmt.Sprintf("%s leaves out %s of its pattern with no number in it.",
				m.Name, units.Plural(m.refused, "match"))
			result.Say(notANumber.Try(m.remedy()).Of(message, fmt.Sprintf("such as %q", m.firstRefused)))
			fallthrough
		default:
			result.Measure(metric, m.value()*scale)
		}
	}
	return result, err
}

// scanAll reads the command's output, and then that of each service for the
// metrics that name it, or that name none and have found nothing so far.
func scanAll(ctx context.Context, execution *analyzer.Execution, matchers []*matcher) error {
	readers := func(service string) []*matcher {
		return lists.Filter(matchers, func(m *matcher) bool {
			return m.Service == service || m.Service == "" && m.count+m.refused == 0
		})
	}
	own := readers("")
	err := errors.Join(scan(ctx, execution, rundir.StdoutLog, own), scan(ctx, execution, rundir.StderrLog, own))
	for _, service := range execution.Services {
		err = errors.Join(err, scan(ctx, service, rundir.ServiceOutput, readers(service.Service)))
	}
	return errors.Join(err, scan(ctx, execution, rundir.CompanionLog, readers(resolved.CompanionName)))
}

func scan(ctx context.Context, execution *analyzer.Execution, name string, matchers []*matcher) error {
	file, found := lists.Find(execution.All, func(file *analyzer.File) bool { return file.Name == name })
	if !found || file.Size == 0 || len(matchers) == 0 {
		return nil
	}
	log, err := input.Open(file.Disk()) // as it was printed, since a pattern may rest on the workload's time stamps
	if err != nil {
		return err
	}
	defer log.Close()
	lines := input.LinesWith(input.Until(ctx, log), lists.Map(matchers, func(m *matcher) []byte { return m.literal }))
	for lines.Scan() {
		line := input.Plain(lines.Bytes())
		for _, m := range matchers {
			m.try(line)
		}
	}
	if err := lines.Err(); err != nil {
		return file.Fault(err)
	}
	return nil
}
