package analyze

import (
	"context"
	"runtime/debug"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/host"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/timing"
	"github.com/perfrig/perfrig/analyze/internal/judge/advice"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/judge/examine"
	"github.com/perfrig/perfrig/analyze/internal/source"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

// From longRun executions on, the collector lets the heap grow by only
// longRunGrowth percent. The records stay live to the end, and by default the
// garbage of reading each one's logs could grow as large again.
const (
	longRun       = 20_000
	longRunGrowth = 30
)

func studyRun(ctx context.Context, run *rundir.Run, options Options) (*studied, error) {
	if run.Recipe.Goal.Bisect != nil {
		return studyBisection(ctx, run, options)
	}
	if len(run.Executions) >= longRun {
		defer debug.SetGCPercent(debug.SetGCPercent(longRunGrowth))
	}
	undo, err := run.ScreenFiles(ctx)
	defer undo()
	if err != nil {
		return nil, err
	}
	var scratch source.Scratch
	defer scratch.Close()
	variants, err := scratch.Variants(ctx, run)
	if err != nil {
		return nil, err
	}
	workloadOnHost := func(v *source.Variant) string { return v.WorkloadID() + " " + v.HostName }
	siblings := map[string]int{}
	for _, variant := range variants {
		siblings[workloadOnHost(variant)]++
	}
	result := &studied{name: run.Dir, run: run, state: timing.State(run)}
	var notNarrowed error
	narrowed := false
	for _, variant := range variants {
		measured := measurementOf(variant)
		result.measurements = append(result.measurements, measured)
		if len(variant.Executions)+len(variant.Others) == 0 {
			continue
		}
		own := options.forAnalyzers()
		own.Compared = own.Compared || siblings[workloadOnHost(variant)] > 1
		found, err := examine.Subject(ctx, options.analyzers(), variant.Subject, own)
		if err != nil {
			return nil, err
		}
		if found.NotNarrowed != nil && len(variant.Executions) > 0 {
			notNarrowed = found.NotNarrowed
			found.Faults = append(found.Faults, notNarrowed)
		}
		narrowed = narrowed || found.NotNarrowed == nil
		for _, section := range inputSection(found.Faults, holeIn(variant.Executions)) {
			found.Sections = append(found.Sections, compare.Section{Section: section})
		}
		for _, section := range found.Sections {
			section.Workload, section.Params = measured.Workload, measured.Params
			section.Variant, section.Host = measured.Variant, measured.Host
			result.sections = append(result.sections, section.Section)
			measured.Sections = append(measured.Sections, section)
		}
	}
	if notNarrowed != nil && !narrowed {
		return nil, notNarrowed
	}
	result.sections = append(result.sections, host.Sections(run)...)
	advice.DropTried(result.sections, &run.Recipe, options.Flags)
	return result, nil
}

// holeIn tells of the first log with a block of NUL bytes. In a workload's standard output they are its own data.
func holeIn(executions []*analyzer.Execution) []report.Finding {
	for _, execution := range executions {
		for _, file := range execution.All {
			if file.HasHole && len(file.Holds) > 0 && !file.IsStream() {
				return []report.Finding{damagedInput.Hole(file.Path)}
			}
		}
	}
	return nil
}

func measurementOf(variant *source.Variant) *compare.Measurement {
	measured := &compare.Measurement{Key: variant.Key, Host: variant.HostName, Run: variant.Run, Series: variant.Series}
	for _, execution := range variant.Executions {
		measured.Executions = append(measured.Executions, execution.Record)
	}
	for _, execution := range variant.Others {
		if !execution.Record.Warmup && execution.Record.Outcome != rundir.Cancelled {
			measured.Failed++
		}
	}
	return measured
}
