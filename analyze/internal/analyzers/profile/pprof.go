package profile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/pprof"
	"github.com/perfrig/perfrig/analyze/report"
)

var (
	pprofTotal = analyzer.Metric{
		Name: "pprof_*", Better: report.Lower, Primary: true,
		Meaning: "The sum of a pprof profile's samples of that type, such as cpu or alloc_space.",
	}
	typeFlag = analyzer.Flag{
		Name: "sample-type", Value: "NAME",
		Help: "show this type of sample of a pprof profile, such as alloc_space, rather than the profile's default",
	}
)

// pprofFiles explains one type of sample of a pprof profile.
type pprofFiles struct{}

func (pprofFiles) About() analyzer.About {
	return analyzer.About{
		Name: "pprof", Title: "Profile", Reads: []string{pprof.Format}, Flags: []analyzer.Flag{typeFlag},
		Metrics: []analyzer.Metric{pprofTotal, importMetric, collectionMetric, unreadMetric},
		Tables:  []analyzer.Table{moduleTable, hotLineTable, nativeTable, importTable},
		Findings: []analyzer.Finding{
			noSamples, waitsNotTimed, noLines, analyzer.HeapCoverage(), slowImports, stacksUnread,
		},
	}.With(common)
}

func (pprofFiles) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	return analyzer.EachFile(ctx, subject, func(e *analyzer.Execution, file *analyzer.File) ([]analyzer.Result, error) {
		results, err := explainPprof(file, options)
		for i, result := range results {
			if total := result.Metrics[0]; total.Name == "pprof_inuse_space" {
				results[i].Say(subject.Coverage(e, int64(total.Value))...)
			}
		}
		return results, err
	})
}

func explainPprof(file *analyzer.File, options analyzer.Options) ([]analyzer.Result, error) {
	parsed, err := pprof.Load(file.Disk())
	if err != nil {
		return nil, err
	}
	index, err := parsed.Find(options.Flags[typeFlag.Name])
	if err != nil {
		return nil, analyzer.Usage(fmt.Errorf("--%s: %w", typeFlag.Name, err))
	}
	t := newTally(format{modules: true, lines: true, calls: true}, options)
	if err := parsed.Samples(index)(t.add); err != nil {
		return nil, err
	}

	event := parsed.Event(index)
	var result analyzer.Result
	if t.weight > 0 {
		s := t.summarize(event, parsed.Count())
		result = s.result()
		s.addInterpreters(&result, nil)
	} else {
		result.Say(noSamples.Sayf("The profile has no samples of %s.", event.Name))
	}
	total := pprofTotal
	total.Name, total.Unit = "pprof_"+snakeCase(event.Name), event.Unit
	result.Kind, result.Title = event.Name, "Profile of "+event.Name
	result.Metrics = slices.Insert(result.Metrics, 0, total.Of(float64(t.weight)))
	return []analyzer.Result{result}, nil
}

func snakeCase(text string) string {
	separates := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), separates), "_")
}
