package analyze_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// madeRun is a run directory with chosen figures.
type madeRun struct {
	rundir.Manifest
	executions []*rundir.Execution
	files      map[string]string
}

func newMadeRun() *madeRun {
	return &madeRun{files: map[string]string{}, Manifest: rundir.Manifest{
		Format: 1, Status: rundir.Complete, Git: &rundir.Git{Commit: "abc", Dirty: new(false)},
		Hosts: []rundir.Host{{Name: "local", Fingerprint: map[string]string{"os": "linux", "kernel": "6.1"}}},
	}}
}

// timed makes a run whose variants, named a, b and so on, took turns and had
// these times in milliseconds. A negative time is a failure.
func timed(times ...[]float64) *madeRun { return newMadeRun().workload("w", times...) }

func (m *madeRun) workload(name string, times ...[]float64) *madeRun {
	keys := make([]resolved.Key, len(times))
	rounds := 0
	for i := range times {
		keys[i], rounds = resolved.Key{Workload: name, Pass: "clean"}, max(rounds, len(times[i]))
		if len(times) > 1 {
			keys[i].Variant = string(rune('a' + i))
		}
		m.Recipe.Series = append(m.Recipe.Series, resolved.Series{Key: keys[i], Order: "interleaved", Command: resolved.Command{"app"}})
	}
	for round := range rounds {
		for i, own := range times {
			if round < len(own) {
				m.add(keys[i], round+1, own[round])
			}
		}
	}
	return m
}

func (m *madeRun) add(key resolved.Key, round int, milliseconds float64) *rundir.Execution {
	e := &rundir.Execution{
		ID: len(m.executions) + 1, Key: key, Host: "local", Round: round, Outcome: rundir.OK, ExitCode: new(0),
		Times:     &rundir.Times{Wall: time.Duration(math.Round(math.Abs(milliseconds) * 1e6))},
		Resources: &rundir.Resources{PeakRSS: 100 << 20},
	}
	if milliseconds < 0 {
		e.Outcome, e.ExitCode, e.StderrTail = rundir.Failed, new(7), fmt.Sprintf("pid %d: no device\n", e.ID)
	}
	m.executions = append(m.executions, e)
	return e
}

// series changes every series of the recipe.
func (m *madeRun) series(change func(*resolved.Series)) *madeRun {
	for i := range m.Recipe.Series {
		change(&m.Recipe.Series[i])
	}
	return m
}

func (m *madeRun) each(change func(*rundir.Execution)) *madeRun {
	for _, e := range m.executions {
		change(e)
	}
	return m
}

func (m *madeRun) with(change func(*madeRun)) *madeRun {
	change(m)
	return m
}

// leaves gives each execution a file.
func (m *madeRun) leaves(name string, content func(*rundir.Execution) string) *madeRun {
	return m.each(func(e *rundir.Execution) {
		e.Folder = fmt.Sprint("executions/", e.ID)
		m.files[e.Folder+"/"+name] = content(e)
	})
}

func (m *madeRun) save(t testing.TB) string {
	t.Helper()
	manifest, _ := json.Marshal(m.Manifest)
	var lines bytes.Buffer
	for _, e := range m.executions {
		_ = json.NewEncoder(&lines).Encode(e)
	}
	dir := t.TempDir()
	m.files[rundir.ManifestFile], m.files[rundir.ExecutionsFile] = string(manifest), lines.String()
	for name, content := range m.files {
		path := filepath.Join(dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o777)
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (m *madeRun) analyzed(t testing.TB, comparison analyze.Comparison) outcome {
	t.Helper()
	r, err := analyze.Paths(t.Context(), []string{m.save(t)}, analyze.Options{Top: 10, Charts: true, Comparison: comparison})
	if err != nil {
		t.Fatal(err)
	}
	return outcome{r}
}

func (m *madeRun) against(t testing.TB, baseline *madeRun, comparison analyze.Comparison) outcome {
	t.Helper()
	r, err := analyze.Compare(t.Context(), baseline.save(t), m.save(t), analyze.Options{Top: 10, Comparison: comparison})
	if err != nil {
		t.Fatal(err)
	}
	return outcome{r}
}

// around gives n times with this mean, which lie spread above and below it by turns.
func around(mean, spread float64, n int) []float64 {
	times := make([]float64, n)
	for i := range times {
		times[i] = mean + spread*float64(1-2*(i%2))
	}
	return times
}

type outcome struct{ *report.Report }

func (o outcome) rows(table string) []report.Row {
	var rows []report.Row
	for _, section := range o.Sections {
		for _, t := range section.Tables {
			if t.Name == table {
				rows = append(rows, t.Rows...)
			}
		}
	}
	return rows
}

func (o outcome) change(metric string) report.Row {
	rows := o.rows("changes")
	if at := slices.IndexFunc(rows, func(row report.Row) bool { return row["metric"] == metric }); at >= 0 {
		return rows[at]
	}
	return nil
}

func (o outcome) metrics(name string) []report.Metric {
	var found []report.Metric
	for _, section := range o.Sections {
		for _, metric := range section.Metrics {
			if metric.Name == name {
				found = append(found, metric)
			}
		}
	}
	return found
}

// said is the text of all findings with this code, one to a line.
func (o outcome) said(code string) string {
	var text strings.Builder
	for _, section := range o.Sections {
		for _, f := range section.Findings {
			if f.Code == code {
				text.WriteString(strings.ReplaceAll(f.Message+" | "+f.Evidence+" | "+f.Next, "\n", " ") + "\n")
			}
		}
	}
	return text.String()
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q lacks %q", text, word)
		}
	}
}

func near(cell any, want float64) bool {
	got, ok := cell.(float64)
	return ok && math.Abs(got-want) <= 1e-3*math.Max(1, math.Abs(want))
}
