package analyze

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/suggest"
)

// Metrics lists every metric with its meaning.
func Metrics() report.Section {
	table := report.Table{
		Name: "metrics", Title: "Metrics; * stands for a part that depends on the input", Key: []string{"metric"}, Whole: true,
		Columns: []report.Column{{Name: "analyzer", Detail: true}, {Name: "metric"}, {Name: "meaning", Wrap: true}},
	}
	for _, a := range analyzers() {
		about := a.About()
		for _, metric := range about.Metrics {
			table.Rows = append(table.Rows, report.Row{"analyzer": about.Name, "metric": metric.Name, "meaning": metric.Meaning})
		}
	}
	return report.Section{Analyzer: "explain", Title: "Explain", Tables: []report.Table{table}}
}

// Explain gives a metric's meaning, formula and threshold. source is a run or a
// vendor's metric file, for the metrics that only those define, or else empty.
func Explain(name, source string) (report.Section, error) {
	// perf says tma_retiring, and toplev Backend_Bound.Memory_Bound.
	if path := strings.Split(name, "."); metrics.Named(path[0]).Level > 0 {
		name = metrics.Named(path[len(path)-1]).Name
	}
	models, err := modelsIn(source, name)
	if err != nil {
		return report.Section{}, err
	}
	owner, metric, known := define(name)
	if source != "" && (!known || strings.Contains(metric.Name, "*")) { // the vendor's own spelling
		if vendors := metrics.Named(name).Name; len(formulaTable(models, vendors).Rows) > 0 {
			name = vendors
			owner, metric, known = define(name)
		}
	}
	if !known {
		return report.Section{}, fmt.Errorf("unknown metric %q%s", name,
			cmp.Or(suggest.Hint(name, MetricNames()), "; perfrig explain lists them, perf list has the host's events, and a recipe's own are defined by its metrics key"))
	}
	formulas := formulaTable(models, name)
	if source != "" && metric.Name == metrics.VendorPrefix+"*" && len(formulas.Rows) == 0 {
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
	facts := report.Table{
		Name: "definition", Title: "Definition", Key: []string{"property"}, Whole: true,
		Columns: []report.Column{{Name: "property"}, {Name: "value", Wrap: true}},
	}
	if len(formulas.Rows) > 0 {
		metric.Formula = "depends on the CPU"
	}
	for _, fact := range [][2]string{
		{"meaning", metric.Meaning}, {"unit", metric.Unit}, {"better", string(metric.Better)},
		{"formula", cmp.Or(metric.Formula, "none beyond its meaning")}, {"threshold", cmp.Or(metric.Threshold, "none")}, {"analyzer", owner},
	} {
		if fact[1] != "" {
			facts.Rows = append(facts.Rows, report.Row{"property": fact[0], "value": fact[1]})
		}
	}
	section := report.Section{Analyzer: "explain", Title: name, Tables: []report.Table{facts}}
	if len(formulas.Rows) > 0 {
		section.Tables = append(section.Tables, formulas)
	}
	return section, nil
}

// define finds the name itself, then an event or rate without its PMU and modifiers, then the longest pattern.
func define(name string) (owner string, found analyzer.Metric, known bool) {
	const exact, bare = 1 << 20, 1 << 19
	best := 0
	for _, a := range analyzers() {
		about := a.About()
		for _, metric := range about.Metrics {
			score := 0
			switch {
			case strings.EqualFold(metric.Name, name):
				score = exact
			case metric.Name == perfevent.ParseName(name).Body:
				score = bare
			case strings.Contains(metric.Name, "*") && matchesPattern(metric.Name, name):
				score = len(metric.Name)
			}
			if score > best {
				best, owner, found = score, about.Name, metric
			}
		}
	}
	if best == 0 && isCoreEvent(name) {
		return "counters", analyzer.Metric{Name: name, Unit: report.Count, Meaning: "A count of the CPU's event of that name or code; the vendor's manual defines it."}, true
	}
	return owner, found, best > 0
}

func matchesPattern(pattern, name string) bool {
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", name)
	return matched
}

func isCoreEvent(name string) bool {
	raw, _ := regexp.MatchString(`^(r[0-9a-f]+|\w+\.[\w.]+)$`, name)
	return raw || slices.ContainsFunc(metrics.Models(), func(model *metrics.Model) bool {
		_, known := model.Event(metrics.Key(name))
		return known
	})
}

// modelsIn gives the formulas that a run stored, those of a vendor's file, or the built-in ones.
func modelsIn(source, name string) ([]*metrics.Model, error) {
	if source == "" {
		return metrics.Models(), nil
	}
	dir, err := rundir.Locate(source)
	if err != nil {
		return nil, err
	}
	if !rundir.IsRun(dir) {
		model, err := metrics.Load([]string{dir}, metrics.CPU{PMU: "cpu"})
		return []*metrics.Model{model}, err
	}
	executions, _ := os.ReadDir(filepath.Join(dir, rundir.ExecutionsDir))
	for _, execution := range slices.Backward(executions) {
		var record metrics.Record
		data, _ := os.ReadFile(filepath.Join(dir, rundir.ExecutionsDir, execution.Name(), rundir.CapturedDir, metrics.RecordFile))
		_ = json.Unmarshal(data, &record) // most executions have none
		var models []*metrics.Model
		for _, core := range record.Cores {
			if core.Model != nil {
				models = append(models, core.Model)
			}
		}
		if len(formulaTable(models, metrics.Named(name).Name).Rows)+len(formulaTable(models, name).Rows) > 0 {
			return models, nil
		}
	}
	return metrics.Models(), nil
}

// formulaTable gives CPUs with the same formula one row, and spells out the terms that it uses.
func formulaTable(models []*metrics.Model, name string) report.Table {
	table := report.Table{
		Name: "formulas", Title: "Formulas", Key: []string{"cpu"}, Whole: true,
		Columns: []report.Column{{Name: "cpu", Wrap: true}, {Name: "formula", Wrap: true}, {Name: "threshold", Wrap: true}},
	}
	for _, model := range models {
		for _, metric := range model.Select(func(m *metrics.Metric) bool { return m.Name == name }) {
			formula := strings.NewReplacer("( ", "(", " )", ")").Replace(metric.Formula)
			for _, term := range model.Reduced([]*metrics.Metric{metric}).Metrics {
				if term.Term && model.ID != "" && strings.Contains(formula, term.Key) {
					formula += "; " + term.Key + " = " + term.Formula
				}
			}
			at := slices.IndexFunc(table.Rows, func(row report.Row) bool { return row["formula"] == formula && row["threshold"] == metric.Threshold })
			if at >= 0 {
				table.Rows[at]["cpu"] = fmt.Sprint(table.Rows[at]["cpu"], ", ", cmp.Or(model.ID, model.Name))
				continue
			}
			table.Rows = append(table.Rows, report.Row{"cpu": cmp.Or(model.ID, model.Name), "formula": formula, "threshold": metric.Threshold})
		}
	}
	return table
}
