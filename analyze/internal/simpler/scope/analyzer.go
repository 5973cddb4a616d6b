package scope

import (
	"context"
	"errors"
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/simpler/outputs"
)

// Analyzer reads scope_stats.jsonl.
type Analyzer struct{}

// About implements analyzer.Analyzer.
func (Analyzer) About() analyzer.About {
	about := analyzer.About{Name: "scope_stats", Title: "simpler scope stats"}
	for r := range resourceCount {
		about.Metrics = append(about.Metrics, metricOf(r))
	}
	return about
}

// Recognizes implements analyzer.Analyzer.
func (Analyzer) Recognizes(file *analyzer.File) bool {
	return outputs.KindOf(file) == outputs.ScopeStats
}

// Analyze implements analyzer.Analyzer.
func (Analyzer) Analyze(_ context.Context, subject *analyzer.Subject, options analyzer.Options) ([]analyzer.Result, error) {
	var results []analyzer.Result
	var faults []error
	for _, execution := range subject.Executions {
		for _, file := range outputs.OfKind(execution, outputs.ScopeStats) {
			s, err := load(file)
			if err != nil {
				faults = append(faults, err)
				continue
			}
			section := s.section(options.Charts)
			section.Labels, section.Source = outputs.PlaceOf(file).Labels(), outputs.SourceOf(execution, file)
			section.Findings = append(section.Findings, outputs.Choice(execution, file)...)
			results = append(results, analyzer.Result{Execution: execution, Section: section})
		}
	}
	outputs.Distinguish(results)
	return results, errors.Join(faults...)
}

func load(file *analyzer.File) (*stats, error) {
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	s, err := parse(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return s, nil
}
