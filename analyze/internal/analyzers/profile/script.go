package profile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/perfscript"
	"github.com/perfrig/perfrig/internal/input"
)

// explainScript gives each event of perf script's text those metrics of a perf.data that are known.
func explainScript(ctx context.Context, file *analyzer.File, options analyzer.Options) ([]analyzer.Result, error) {
	text, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer text.Close()
	script := perfscript.New()
	samples := ofCommand(script.Samples(input.Until(ctx, text)), options)
	tallies, cut := tallyEvents(samples, format{modules: true}, nil, options)
	_, filtered := options.Flags[analyzer.CommFlag.Name]
	switch {
	case script.Refusal() != nil:
		return nil, script.Refusal()
	case len(tallies) == 0 && filtered:
		return emptyResults(options), nil
	case len(tallies) == 0:
		return nil, errors.Join(errors.New("it holds no sample"), cut)
	}

	var results []analyzer.Result
	for _, index := range slices.Sorted(maps.Keys(tallies)) {
		event := script.Events[index]
		result := tallies[index].summarize(event, tallies[index].samples).sampledResult(event.Name)
		if len(script.Events) > 1 {
			result.Label("event", event.Name)
		}
		results = append(results, result)
	}
	if cut != nil {
		results[0].Say(recordingCut.Cut("The file", cut.Error()))
	}
	if skipped := script.Skipped; skipped.Lines > 0 {
		evidence := fmt.Sprintf("the first is %s:%d", file.Path, skipped.First)
		results[0].Say(recordsSkipped.Skipped(skipped.Lines, "line", "", evidence))
	}
	return results, nil
}
