// Package explain says what a metric means.
//
// The words are those with which each analyzer declares its metrics, so the
// explanation cannot drift from the code. Formulas come from the same models
// that work the figures out.
package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/suggest"
)

var (
	metricTable = analyzer.Listing("metrics", "Metrics; * stands for a part that depends on the input",
		column.Detail(column.Text("analyzer")), column.Text("metric"), column.Prose("meaning")).By("metric").Uncut()
	definitionTable = analyzer.Keyed("definition", "Definition", column.Text("property"), column.Prose("value")).Uncut()
	formulaTable    = analyzer.Table{
		Name: "formulas", Title: "Formulas", Key: []string{"cpu"}, Whole: true,
		Columns:  []report.Column{column.Prose("cpu"), column.Prose("formula"), column.Prose("threshold")},
		Optional: []string{"threshold"},
	}
)

// About declares the tables of an explanation.
func About() analyzer.About {
	return analyzer.About{
		Name: "explain", Title: "Explain", Tables: []analyzer.Table{metricTable, definitionTable, formulaTable},
	}
}

// printed are the metrics of built-in recipes, which no analyzer declares.
var printed = []analyzer.Metric{
	{
		Name: "gflops", Unit: "GFLOP/s", Better: report.Higher,
		Meaning: "Billions of floating-point operations a second, as the matrix multiply of the recipes demo and " +
			"mmm prints them.",
	},
	{
		Name: "iteration_time", Unit: report.Nanoseconds, Better: report.Lower,
		Meaning: "The time of one iteration of the loop, as the program of the recipe kernel prints it.",
	},
	{
		Name: "score", Better: report.Higher,
		Meaning: "The number that the benchmark of the recipe ml-example prints as its score.",
	},
}

// withPrinted adds those to the analyzers' declarations.
func withPrinted(declared []analyzer.About) []analyzer.About {
	return slices.Concat(declared, []analyzer.About{{Name: "output", Metrics: printed}})
}

// ofRun gives the metrics that a run's recipe reads from the output.
func ofRun(source string) (all []analyzer.Metric) {
	dir, _ := rundir.Locate(source)
	manifest, err := rundir.ReadManifest(dir)
	if source == "" || err != nil {
		return nil
	}
	for i := range manifest.Recipe.Series {
		for _, m := range manifest.Recipe.Series[i].Metrics {
			all = append(all, analyzer.Metric{
				Name: m.Name, Unit: m.Unit, Better: report.Direction(m.Better),
				Meaning: fmt.Sprintf("The recipe %s reads it from the output.", manifest.Recipe.Name),
				Formula: fmt.Sprintf("the %s of the numbers that match %s", m.Reduce, m.Pattern),
			})
		}
	}
	return all
}

// All lists every metric with its meaning.
func All(declared []analyzer.About) report.Section {
	table := metricTable.Of()
	for _, about := range withPrinted(declared) {
		for _, m := range about.Metrics {
			table.Rows = append(table.Rows, report.Row{"analyzer": about.Name, "metric": m.Name, "meaning": m.Meaning})
		}
	}
	return About().Section(nil, table)
}

// One gives a metric's meaning, formula and threshold. source is a run or a
// vendor's metric file, for the metrics that only those define, or else empty.
func One(declared []analyzer.About, name, source string) (report.Section, error) {
	all := analyzer.About{Metrics: ofRun(source)}.With(withPrinted(declared)...).Metrics
	// perf says tma_retiring, and toplev Backend_Bound.Memory_Bound.
	if path := strings.Split(name, "."); metrics.Named(path[0]).Level > 0 {
		name = metrics.Named(path[len(path)-1]).Name
	}
	models, err := modelsIn(source, name)
	if err != nil {
		return report.Section{}, err
	}
	metric, known := define(all, name)
	if source != "" && (!known || strings.Contains(metric.Name, "*")) { // the vendor's own spelling
		if vendors := metrics.Named(name).Name; len(formulasOf(models, vendors)) > 0 {
			name = vendors
			metric, known = define(all, name)
		}
	}
	if !known {
		return report.Section{}, unknown(all, name)
	}
	formulas := formulasOf(models, name)
	if source != "" && metric.Name == metrics.VendorPrefix+"*" && len(formulas) == 0 {
		var names []string
		for _, model := range models {
			for _, own := range model.Metrics {
				names = append(names, own.Name)
			}
		}
		return report.Section{}, fmt.Errorf("%s does not define %q%s", source, name, suggest.Hint(name, names))
	}
	for _, model := range models {
		for _, own := range model.Select(func(m *metrics.Metric) bool { return m.Name == name && m.Meaning != "" }) {
			metric.Meaning, metric.Unit, metric.Threshold = own.Meaning, own.Unit, own.Threshold
		}
	}
	return describe(name, metric, formulas), nil
}

func describe(name string, metric analyzer.Metric, formulas []formula) report.Section {
	if len(formulas) > 0 {
		metric.Formula = "depends on the CPU"
	}
	table := definitionTable.Of()
	for _, property := range [][2]string{
		{"meaning", metric.Meaning}, {"unit", metric.Unit}, {"better", string(metric.Better)},
		{"formula", cmp.Or(metric.Formula, "none beyond its meaning")}, {"threshold", cmp.Or(metric.Threshold, "none")},
	} {
		if property[1] != "" {
			table.Rows = append(table.Rows, report.Row{"property": property[0], "value": property[1]})
		}
	}
	thresholdsDiffer := slices.ContainsFunc(formulas, func(f formula) bool { return f.threshold != metric.Threshold })
	var rows []report.Row
	for _, f := range formulas {
		row := report.Row{"cpu": strings.Join(f.cpus, ", "), "formula": f.text}
		if thresholdsDiffer {
			row["threshold"] = f.threshold
		}
		rows = append(rows, row)
	}
	section := About().Section(nil, table, formulaTable.Of(rows...))
	section.Title = name
	return section
}

func unknown(all []analyzer.Metric, name string) error {
	names := lists.Map(all, func(m analyzer.Metric) string { return m.Name })
	return fmt.Errorf("unknown metric %q%s", name, cmp.Or(suggest.Hint(name, names),
		"; perfrig explain lists them, and perf list has the host's events. For a recipe's own, name a run too: "+
			"perfrig explain METRIC latest"))
}

// define finds the name itself, then an event or rate without its PMU and modifiers, then the longest pattern.
func define(all []analyzer.Metric, name string) (metric analyzer.Metric, known bool) {
	for _, wanted := range []string{name, perfevent.ParseName(name).Body} {
		isIt := func(m analyzer.Metric) bool { return strings.EqualFold(m.Name, wanted) }
		if metric, known = lists.Find(all, isIt); known {
			return metric, true
		}
	}
	if patterns := lists.Filter(all, func(m analyzer.Metric) bool { return m.Matches(name) }); len(patterns) > 0 {
		return slices.MaxFunc(patterns, func(a, b analyzer.Metric) int { return len(a.Name) - len(b.Name) }), true
	}
	const meaning = "A count of the CPU's event of that name or code; the vendor's manual defines it."
	return analyzer.Count(name, meaning), isCoreEvent(name)
}

func isCoreEvent(name string) bool {
	raw, _ := regexp.MatchString(`^(r[0-9a-f]+|\w+\.[\w.]+)$`, name)
	return raw || slices.ContainsFunc(metrics.Models(), func(model *metrics.Model) bool {
		_, known := model.Event(metrics.Key(name))
		return known
	})
}
