package analyze_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

func TestMeanLeavesOutWarmupsAndFailures(t *testing.T) {
	run := timed([]float64{10, -500, 20, -500, 30})
	run.add(run.Recipe.Series[0].Key, 1, 900).Warmup = true
	got := run.analyzed(t, analyze.Comparison{})
	// 20 ms + 4.303 × 10 ms / √3
	if wall := got.metrics("wall_time")[0]; wall.Value != 20e6 || *wall.Low != 0 || !near(*wall.High, 44.84e6) || !slices.Equal(wall.Rounds, []int{1, 3, 5}) {
		t.Errorf("got %+v", wall)
	}
	if spread := got.rows("spread")[0]; spread["median"] != 20e6 || spread["stddev"] != 10e6 {
		t.Errorf("got %v", spread)
	}
	failures := got.said("execution_failed")
	wantWords(t, failures, "2 executions of w", "exit status 7", "no device")
	if strings.Count(failures, "\n") != 1 || len(got.metrics("user_time")) > 0 {
		t.Errorf("want one failure, and no user_time where none was recorded:\n%s", failures)
	}
}

func TestCopiesOfARoundAreOneSample(t *testing.T) {
	run := timed([]float64{10, 20})
	run.add(run.Recipe.Series[0].Key, 1, 30).Copy = 1
	run.add(run.Recipe.Series[0].Key, 2, 60).Copy = 1
	if got := run.analyzed(t, analyze.Comparison{}).metrics("wall_time")[0].Samples; !slices.Equal(got, []float64{20e6, 40e6}) {
		t.Errorf("got %v", got)
	}
}

func TestHostsAreNeverPooled(t *testing.T) {
	got := timed([]float64{10, 10, 50, 50}, []float64{20, 20, 25, 25}).each(func(e *rundir.Execution) {
		e.Host = []string{"fast", "slow"}[(e.Round-1)/2]
	}).analyzed(t, analyze.Comparison{})
	verdicts := ""
	for _, row := range got.rows("changes") {
		if row["metric"] == "wall_time" {
			verdicts += fmt.Sprint(row["host"], " ", row["verdict"], " ")
		}
	}
	if verdicts != "fast worse slow better " || len(got.metrics("wall_time")) != 4 {
		t.Errorf("got %q", verdicts)
	}
}

func TestFindingsAboutTheRun(t *testing.T) {
	steady := around(100, 1, 6)
	for _, c := range []struct {
		code  string
		run   *madeRun
		words string
	}{
		{"warmup_trend", timed([]float64{300, 200, 100, 101, 99, 100, 101, 99}), "--warmup 2"},
		{"slowing_trend", timed([]float64{100, 104, 108, 112, 116, 120, 124, 128}), "getting slower"},
		{"outliers", timed([]float64{100, 100, 600, 100, 100}), "from 100 ms to 200 ms"},
		{"incomplete_run", timed(steady).with(func(m *madeRun) { m.Status, m.Planned = rundir.Running, 10 }), "6 of 10"},
		{"incomplete_run", timed(steady).with(func(m *madeRun) { m.Status, m.Error = rundir.Aborted, "disk full" }), "disk full"},
		{"record_damaged", timed(steady).with(func(m *madeRun) { m.executions[2].Times = nil }), "executions.jsonl:3"},
		{"ignored_failure", timed(steady).each(func(e *rundir.Execution) { e.ExitCode = new(2) }), "6 executions of w ended with exit status 2"},
		{"odd", timed(steady).with(func(m *madeRun) { m.executions[4].Notes = []rundir.Note{{Code: "odd", Message: "seen"}} }), "seen | in 1 execution"},
	} {
		wantWords(t, c.run.analyzed(t, analyze.Comparison{}).said(c.code), c.words)
	}
}

func TestPassIsSetAgainstTheCleanOne(t *testing.T) {
	run := timed(around(100, 1, 4))
	run.add(resolved.Key{Workload: "w", Pass: "trace"}, 1, 250)
	got := run.analyzed(t, analyze.Comparison{})
	if cost, wall := got.metrics("pass_cost"), got.metrics("wall_time"); cost[0].Value != 150 || len(wall) != 1 || wall[0].Value != 100e6 {
		t.Errorf("cost %+v, wall_time %+v", cost, wall)
	}
}

func TestAPassWithNothingLeftToDoIsNoBargain(t *testing.T) {
	for _, c := range []struct {
		clean, pass float64
		warns       bool
	}{{700, 3, true}, {700, 400, false}, {30, 3, false}} {
		run := timed([]float64{c.clean})
		again := run.Recipe.Series[0]
		again.Pass = "samples"
		run.Recipe.Series = append(run.Recipe.Series, again)
		run.add(again.Key, 1, c.pass)
		got := run.each(func(e *rundir.Execution) { e.Times.User, e.Times.System = &e.Times.Wall, new(time.Duration) }).analyzed(t, analyze.Comparison{})
		if said, costs := got.said("pass_did_less"), got.metrics("pass_cost"); strings.Contains(said, "3.00 ms of CPU time against 700 ms") != c.warns || (len(costs) == 0) != c.warns {
			t.Errorf("%+v: said %q, with the cost %+v", c, said, costs)
		}
	}
}

func TestMetricsFromOutput(t *testing.T) {
	const log = "x=4\r\n\x1b[32mx=\x1b[1m1\x1b[0m x=10\nrate 1,234.5.\nsize 1,5\n"
	for _, c := range []struct {
		metric resolved.Metric
		want   []float64
	}{
		{resolved.Metric{Pattern: `x=(\d+)`, Reduce: "last"}, []float64{5}},
		{resolved.Metric{Pattern: `x=(\d+)`, Reduce: "first"}, []float64{4}},
		{resolved.Metric{Pattern: `x=(\d+)`, Reduce: "sum"}, []float64{20}},
		{resolved.Metric{Pattern: `x=(\d+)`, Reduce: "median"}, []float64{4.5}},
		{resolved.Metric{Pattern: `(?i)X=(\d+)`, Reduce: "max"}, []float64{10}},
		{resolved.Metric{Pattern: `x=(\d+)`, Reduce: "min", Unit: "ms"}, []float64{1e6}},
		{resolved.Metric{Pattern: `x=(\d+)`, Reduce: "mean", Unit: "KiB"}, []float64{5120}},
		{resolved.Metric{Pattern: `rate (\S+)`}, []float64{1234.5}},
		{resolved.Metric{Pattern: `size (\S+)`}, nil},
		{resolved.Metric{Pattern: `absent (\d+)`}, nil},
	} {
		c.metric.Name = "own"
		run := timed([]float64{1}).series(func(s *resolved.Series) { s.Metrics = []resolved.Metric{c.metric} })
		run.leaves("stdout.log", func(*rundir.Execution) string { return log }).leaves("stderr.log", func(*rundir.Execution) string { return "x=5" })
		var got []float64
		for _, metric := range run.analyzed(t, analyze.Comparison{}).metrics("own") {
			got = append(got, metric.Value)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.metric, got, c.want)
		}
	}
}

func TestWhatOnlySomeExecutionsSawIsKept(t *testing.T) {
	run := timed([]float64{1, 2, 3}).series(func(s *resolved.Series) { s.Metrics = []resolved.Metric{{Name: "own", Pattern: `x=(\S+)`}} })
	run.leaves("stdout.log", func(e *rundir.Execution) string { return []string{"nothing", "x=2", "x=nan x=4"}[e.Round-1] })
	got := run.analyzed(t, analyze.Comparison{})
	wantWords(t, got.said("not_a_number"), `"nan"`, "in 1 of 3 executions, such as executions/3")
	wantWords(t, fmt.Sprint(got.Sections), "(in 1 of 3 executions)")
	if mean := got.metrics("own")[0].Value; mean != 3 {
		t.Errorf("mean %v, want 3", mean)
	}
}

func TestPrecise(t *testing.T) {
	for _, c := range []struct {
		name string
		run  *madeRun
		want bool
	}{
		{"narrow", timed(around(100, 0.5, 10)), true},
		{"too few rounds", timed(around(100, 0, 9)), false},
		{"wide", timed(around(100, 5, 10)), false},
		{"noise that pairs share", timed(around(100, 20, 10), around(100, 20, 10)), true},
		{"one wide change", timed(around(100, 0, 10), around(100, 0, 10), around(100, 5, 10)), false},
		{"a variant that only fails", timed(around(100, 0, 10), around(-1, 0, 10)), true},
	} {
		if got, err := analyze.Precise(t.Context(), c.run.save(t), "w", 1); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", c.name, got, err)
		}
	}
}
