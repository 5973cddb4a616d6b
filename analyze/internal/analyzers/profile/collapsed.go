package profile

import (
	"context"
	"errors"
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/collapsed"
)

var (
	stackSamples = analyzer.Count("stack_samples", "The sum of the counts in a file of collapsed stacks.")
	stacksCut    = analyzer.Warning("stacks_cut", "")
	linesSkipped = analyzer.Warning("stack_lines_skipped", "")
)

// collapsedFiles explains the text form of stacks that flame graph tools share.
type collapsedFiles struct{}

func (collapsedFiles) About() analyzer.About {
	return analyzer.About{
		Name: "stacks", Title: "Stacks", Reads: []string{collapsed.Format, collapsed.PairFormat},
		Metrics: []analyzer.Metric{stackSamples}, Findings: []analyzer.Finding{stacksCut, linesSkipped},
	}.With(common)
}

func (collapsedFiles) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	return analyzer.EachFile(ctx, subject, func(_ *analyzer.Execution, file *analyzer.File) ([]analyzer.Result, error) {
		return explainCollapsed(file, options)
	})
}

func explainCollapsed(file *analyzer.File, options analyzer.Options) ([]analyzer.Result, error) {
	if file.Format != collapsed.PairFormat {
		return explainColumn(file, collapsed.Only, options)
	}
	before, err := explainColumn(file, collapsed.Before, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", collapsed.Before, err)
	}
	after, err := explainColumn(file, collapsed.After, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", collapsed.After, err)
	}
	return append(before, after...), nil
}

func explainColumn(file *analyzer.File, column collapsed.Column, options analyzer.Options) ([]analyzer.Result, error) {
	reader := collapsed.Reader{Column: column}
	text, err := file.Open()
	if err != nil {
		return nil, err
	}
	reader.Decimals = reader.FindDecimals(text)
	_ = text.Close()
	if text, err = file.Open(); err != nil {
		return nil, err
	}
	defer text.Close()

	t := newTally(format{decimals: reader.Decimals}, options)
	cut := reader.Samples(text)(t.add)
	if err := reader.Refusal(); err != nil {
		return nil, err
	}
	if t.weight == 0 {
		return nil, errors.Join(errors.New("its stacks have no samples"), cut)
	}
	taken := t.weight
	if reader.Decimals > 0 {
		taken = 0 // fractions count no samples
	}
	s := t.summarize(reader.Event(), taken)
	result := s.result()
	result.Label(collapsed.ColumnLabel, string(column))
	result.Measure(stackSamples, s.amount(t.weight))
	if cut != nil {
		result.Say(stacksCut.Cut("The file", cut.Error()))
	}
	if skipped := reader.Skipped; skipped.Lines > 0 {
		evidence := fmt.Sprintf("the first is %s:%d; a line must end in a weight", file.Path, skipped.First)
		result.Say(linesSkipped.Skipped(skipped.Lines, "line", "", evidence))
	}
	return []analyzer.Result{result}, nil
}
