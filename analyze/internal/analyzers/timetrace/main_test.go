package timetrace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/source"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

// outcome is what the analyzer made of some paths.
type outcome struct {
	analyzer.Result
	err error
}

func analyze(t testing.TB, options analyzer.Options, paths ...string) outcome {
	t.Helper()
	var scratch source.Scratch
	defer scratch.Close()
	loose, err := scratch.Files(t.Context(), paths, nil)
	if err != nil {
		t.Fatal(err)
	}
	execution := loose.Subject.Executions[0]
	execution.Files = execution.Inputs(buildTime{}.About().Reads)
	results, err := buildTime{}.Analyze(t.Context(), loose.Subject, options)
	o := outcome{err: err}
	if len(results) > 0 {
		o.Result = results[0]
	}
	return o
}

// metric is -1 for one that is absent.
func (o outcome) metric(name string) int64 {
	if at := slices.IndexFunc(o.Metrics, func(m report.Metric) bool { return m.Name == name }); at >= 0 {
		return int64(o.Metrics[at].Value)
	}
	return -1
}

func (o outcome) rows(table string) []report.Row {
	if at := slices.IndexFunc(o.Tables, func(t report.Table) bool { return t.Name == table }); at >= 0 {
		return o.Tables[at].Rows
	}
	return nil
}

// cells prints some columns of a table, with times in microseconds.
func (o outcome) cells(table string, columns ...string) string {
	var lines []string
	for _, row := range o.rows(table) {
		var cells []string
		for _, column := range columns {
			value := row[column]
			if n, isNumber := value.(int64); isNumber && !strings.Contains(column, "count") && column != "files" {
				value = n / 1000
			}
			cells = append(cells, fmt.Sprint(value))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, "; ")
}

func (o outcome) finding(code string) string {
	if at := slices.IndexFunc(o.Findings, func(f report.Finding) bool { return f.Code == code }); at >= 0 {
		return o.Findings[at].Message + " " + o.Findings[at].Evidence
	}
	return ""
}

func writeTree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		writeFile(t, filepath.Join(dir, name), []byte(content))
	}
	return dir
}

func writeFile(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
