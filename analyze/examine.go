package analyze

import (
	"context"
	"errors"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
)

// examined is what the analyzers made of one subject.
type examined struct {
	sections []report.Section
	faults   []error // input that an analyzer recognised and could not read
}

// examine hands a subject to each analyzer in turn.
func examine(ctx context.Context, subject *analyzer.Subject, options Options) (examined, error) {
	var found examined
	for _, a := range analyzers() {
		if !selectFiles(subject, a) && subject.Run == nil {
			continue
		}
		results, err := a.Analyze(ctx, subject, options.forAnalyzers())
		switch {
		case ctx.Err() != nil:
			return found, ctx.Err()
		case errors.As(err, new(analyzer.UsageError)):
			return found, err
		case err != nil:
			found.faults = append(found.faults, err)
		}
		found.sections = append(found.sections, fold(a.About(), results)...)
	}
	return found, nil
}

// selectFiles sets each execution's Files for this analyzer, and reports whether there are any.
func selectFiles(subject *analyzer.Subject, a analyzer.Analyzer) bool {
	selected := false
	for _, executions := range [][]*analyzer.Execution{subject.Executions, subject.Others} {
		for _, execution := range executions {
			execution.Files = nil
			for _, file := range execution.All {
				if file.Size > 0 && !file.Claimed() && a.Recognizes(file) {
					execution.Files = append(execution.Files, file)
					selected = true
				}
			}
		}
	}
	return selected
}
