package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/rundir"
)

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
