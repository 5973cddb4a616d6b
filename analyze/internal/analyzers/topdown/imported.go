package topdown

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/counts"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/read/perfstat"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/metrics"
)

// imported reads the output of perf stat and toplev.
type imported struct{}

const (
	modelFlag = "cpu-model"
	filesFlag = "metric-file"
)

var (
	elapsedTime = analyzer.Metric{
		Name: "perf_elapsed_time", Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "Wall time as perf stat gave it, or the end of its last interval.",
	}
	userTime   = analyzer.Duration("perf_user_time", "CPU time in user mode as perf stat gave it.")
	systemTime = analyzer.Duration("perf_system_time", "CPU time in the kernel as perf stat gave it.")
	countTable = analyzer.Table{
		Name: "perf_counts", Title: "Counts as perf printed them", Detail: true,
		Columns: []report.Column{
			{Name: "time"}, {Name: "cpu"}, {Name: "event"}, {Name: "value", UnitFrom: "unit"},
			{Name: "unit", Detail: true},
			column.Share("deviation"), column.Share("running_share"), {Name: "state"},
		},
		Optional: []string{"time", "cpu", "deviation", "state"},
	}
	countsDamaged = analyzer.Warning("counts_damaged", "")
)

func (imported) About() analyzer.About {
	return analyzer.About{
		Name: "perf-stat", Title: "perf stat", Place: report.General, Piecewise: true,
		Reads:    []string{perfstat.Format},
		Metrics:  []analyzer.Metric{elapsedTime, userTime, systemTime},
		Tables:   []analyzer.Table{countTable},
		Findings: []analyzer.Finding{countsDamaged},
		Flags: []analyzer.Flag{
			{
				Name: modelFlag, Value: "NAME",
				Help: "name the core that was counted, such as zen5, where the counts do not tell",
			},
			{
				Name: filesFlag, Value: "PATH",
				Help: "work out the metrics of this intel/perfmon or Linux pmu-events file",
			},
		},
	}
}

func (imported) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	models, err := modelsFor(options.Flags)
	if err != nil {
		return nil, analyzer.Usage(err)
	}
	return analyzer.EachExecution(ctx, subject, func(execution *analyzer.Execution) ([]analyzer.Result, error) {
		return explainCounts(ctx, execution, models)
	})
}

func explainCounts(
	ctx context.Context, execution *analyzer.Execution, models func() []*metrics.Model,
) (results []analyzer.Result, failures error) {
	var files []string // of each result
	for _, file := range execution.Files {
		if ctx.Err() != nil {
			break
		}
		output, err := analyzer.Parse(file, perfstat.Read)
		if len(output.Reports)+len(output.Toplev) > 0 || errors.As(err, new(perfstat.Refusal)) {
			failures = errors.Join(failures, err)
		}
		for _, result := range resultsOf(output, models) {
			result.Source = file.Path
			if result.Facts.Pipeline != nil {
				result.Facts.Pipeline.Import = fmt.Sprint(file.Name, " ", len(results))
			}
			results = append(results, result)
			files = append(files, file.Name)
		}
	}
	// In a run, the label also keeps them apart from the capture's tree.
	if len(lists.Distinct(files)) > 1 || execution.Record != nil {
		for i, name := range files {
			results[i].Label("file", name)
		}
	}
	return results, failures
}

// modelsFor gives the models among which to choose. Most logs never need the built-in ones.
func modelsFor(flags map[string]string) (func() []*metrics.Model, error) {
	var model *metrics.Model
	var err error
	switch id, files := flags[modelFlag], flags[filesFlag]; {
	case id != "" && files != "":
		err = fmt.Errorf("--%s and --%s exclude each other", modelFlag, filesFlag)
	case id != "":
		model, err = metrics.ByID(id)
	case files != "":
		model, err = metrics.Load(filepath.SplitList(files), metrics.CPU{PMU: "cpu"})
		if err == nil && len(model.Metrics) == 0 {
			err = fmt.Errorf("%s has events, but no metrics", files)
		}
	default:
		return metrics.Models, nil
	}
	return func() []*metrics.Model { return []*metrics.Model{model} }, err
}

func resultsOf(output perfstat.Output, models func() []*metrics.Model) []analyzer.Result {
	var all []analyzer.Result
	reports := slices.DeleteFunc(output.Reports, func(r *perfstat.Report) bool {
		return len(r.Rows)+len(r.Shares)+len(r.Seconds) == 0 && !r.MetricOnly
	})
	for i, stat := range reports {
		totals := totalsOf(stat.Rows)
		results := statTrees(stat, totals, models)
		if len(totals) > 0 || len(results) == 0 || len(stat.Seconds) > 0 {
			counted := statResult(stat, totals)
			if len(results) > 0 {
				hideRawCounts(counted.Metrics)
			}
			results = slices.Insert(results, 0, counted)
		}
		for _, result := range results {
			if len(reports) > 1 {
				result.Label("report", strconv.Itoa(i+1))
			}
			if stat.Damaged > 0 { // totals that are too low would look like idling or stalls
				result.Facts = facts.Facts{Usage: &facts.Usage{Imported: true}}
			}
			all = append(all, result)
		}
	}
	return append(all, toplevTrees(output.Toplev)...)
}

// hideRawCounts makes details of the CPU's own events, which the tree has put to use.
func hideRawCounts(all []report.Metric) {
	for i, metric := range all {
		if metric.Unit == report.Count && !counts.IsGeneric(metric.Name) {
			all[i].Detail = true
		}
	}
}
