package sections

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/pack"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/workloads"
)

func listing(table report.Table) report.Section {
	return report.Section{Analyzer: table.Name, Tables: []report.Table{table}}
}

// Recipes lists the built-in recipes.
func Recipes() (report.Section, error) {
	table := report.Table{
		Name: "recipes", Title: "Built-in recipes", Key: []string{"name"}, Whole: true,
		Columns: []report.Column{{Name: "name"}, {Name: "description", Wrap: true}},
	}
	for _, name := range recipes.Builtins() {
		recipe, err := recipes.Load(name, recipes.Known{})
		if err != nil {
			return report.Section{}, err
		}
		table.Rows = append(table.Rows, report.Row{"name": name, "description": recipe.Description()})
	}
	return listing(table), nil
}

// Workloads lists the built-in workloads.
func Workloads() report.Section {
	table := report.Table{
		Name: "workloads", Title: "Built-in workloads", Key: []string{"name"}, Whole: true,
		Columns: []report.Column{{Name: "name"}, {Name: "iteration", Wrap: true}, {Name: "bottleneck", Wrap: true}},
	}
	for _, w := range workloads.List() {
		table.Rows = append(table.Rows, report.Row{
			"name": w.Name, "iteration": w.Iteration, "bottleneck": w.Bottleneck,
		})
	}
	return listing(table)
}

// Runs lists runs. A name holds the recipe, the start and the folder, so with
// brief they are left out: a terminal has no room to say them twice.
func Runs(entries []rundir.Entry, leadOf func(dir string) *report.Metric, brief bool) report.Section {
	table := report.Table{
		Name: "runs", Title: "Runs under ./" + rundir.DefaultRoot, Key: []string{"name"}, Whole: true,
		Columns: []report.Column{
			{Name: "run"}, {Name: "name"}, {Name: "status"}, {Name: "executions", Unit: report.Count},
			{Name: "size", Unit: report.Bytes}, {Name: "commit", Hash: true},
			{Name: "metric"}, {Name: "unit"}, {Name: "value", UnitFrom: "unit"},
			{Name: "recipe", Detail: true}, {Name: "started", Detail: true}, {Name: "folder", Detail: true},
		},
	}
	for back, entry := range entries {
		row := report.Row{
			"run": "latest", "name": filepath.Base(entry.Dir), "folder": entry.Dir,
			"started": entry.Started.UTC().Format(time.RFC3339),
			"status":  entry.State(), "executions": entry.Executions(), "size": entry.Size(),
		}
		if back > 0 {
			row["run"] = fmt.Sprintf("latest~%d", back)
		}
		if entry.Manifest != nil {
			row["recipe"] = entry.Manifest.Recipe.Name
			if commit := commitOf(entry.Manifest); commit != "" {
				row["commit"] = commit
			}
			if lead := leadOf(entry.Dir); lead != nil {
				row["metric"], row["unit"], row["value"] = lead.Name, lead.Unit, lead.Value
			}
		}
		table.Rows = append(table.Rows, row)
	}
	if brief {
		table.Columns = slices.DeleteFunc(table.Columns, func(c report.Column) bool { return c.Detail })
	}
	return listing(table)
}

// commitOf is what a run's leading figure was measured at, which need not be what was checked out.
func commitOf(manifest *rundir.Manifest) string {
	if goal := manifest.Recipe.Goal.Bisect; goal != nil && len(goal.Commits) > 0 {
		return goal.Commits[0].Name() + ".." + goal.Commits[len(goal.Commits)-1].Name()
	}
	revision := ""
	for _, series := range manifest.Recipe.Series {
		if series.WorkloadID() == manifest.Recipe.Series[0].WorkloadID() {
			revision = series.Revision
		}
	}
	if revision == "" && manifest.Git != nil {
		return manifest.Git.Commit
	}
	return revision
}

// Pack lists what a pack holds, and what was left out.
func Pack(name string, index *pack.Index) report.Section {
	columns := []report.Column{{Name: "file"}, {Name: "size", Unit: report.Bytes}}
	held := report.Table{Name: "files", Title: "Files", Columns: columns, Whole: true}
	lacking := report.Table{
		Name: "left_out", Title: "Left out", Columns: append(columns, report.Column{Name: "reason"}), Whole: true,
	}
	for _, file := range index.Files {
		if file.LeftOut == "" {
			held.Rows = append(held.Rows, report.Row{"file": file.Name, "size": file.Size})
		} else {
			lacking.Rows = append(lacking.Rows, report.Row{
				"file": file.Name, "size": file.Size, "reason": file.LeftOut,
			})
		}
	}
	section := report.Section{
		Analyzer: "pack", Title: name + ": " + units.Plural(len(held.Rows), "file"), Tables: []report.Table{held},
	}
	if len(lacking.Rows) > 0 {
		section.Tables = append(section.Tables, lacking)
	}
	if index.Anonymous {
		section.Findings = []report.Finding{{
			Code: "anonymous", Level: report.Note,
			Message: "The known names of hosts and users, and IP addresses, were replaced.",
			Next:    "read it before you publish it: commands, paths, variables and output may tell more",
		}}
	}
	return section
}
