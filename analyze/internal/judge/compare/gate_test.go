package compare

import (
	"testing"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
)

func TestWhatFailOnRegressionCovers(t *testing.T) {
	usual := func() figures { return figures{&wallTime: flat(100), &peakRSS: flat(100), &rate: flat(100)} }
	with := func(changed figures) *madeRun {
		candidate := usual()
		for declared, values := range changed {
			candidate[declared] = values
			if values == nil {
				delete(candidate, declared)
			}
		}
		return runOf(usual(), candidate)
	}
	twoFigures := usual()
	twoFigures[&latency] = flat(100)
	unprinted := with(nil)
	unprinted.measurements[1].Series[0].Metrics = []resolved.Metric{{Name: "score", Better: "higher"}}
	single := figures{&wallTime: {100}}
	onlyTime := figures{&wallTime: flat(100)}
	for name, c := range map[string]struct {
		run  *madeRun
		want string
	}{
		"nothing changed":               {with(nil), met},
		"an own figure, by 8%":          {with(figures{&rate: flat(92)}), met},
		"an own figure, by 12%":         {with(figures{&rate: flat(88)}), "limit_exceeded"},
		"wall time beside own figures":  {with(figures{&wallTime: flat(200)}), "limit_exceeded"},
		"wall time of a self-timed one": {with(figures{&wallTime: flat(200)}).selfTimed(), met},
		"wall time of a stopped one":    {with(figures{&wallTime: flat(200)}).stopped(), met},
		"memory of a stopped one":       {with(figures{&peakRSS: flat(200)}).stopped(), "limit_exceeded"},
		"the only own figure is gone":   {with(figures{&rate: nil}), "limit_invalid"},
		"one of two is gone":            {runOf(twoFigures, usual()), "limit_unclear"},
		"one is new":                    {runOf(usual(), twoFigures), met},
		"nothing printed the metric":    {unprinted, "limit_invalid"},
		"one execution each":            {runOf(single, figures{&wallTime: {900}}), "limit_invalid"},
		"nothing to limit":              {runOf(onlyTime, onlyTime).stopped(), "limit_invalid"},
	} {
		if got := decision(Variants(c.run.measurements, gated())); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestALimitThatNamesWallTimeHoldsForAStoppedWorkload(t *testing.T) {
	run := runOf(figures{&wallTime: flat(100)}, figures{&wallTime: flat(200)}).stopped()
	if got := decision(Variants(run.measurements, limited("wall_time:worse_by=5%"))); got != "limit_exceeded" {
		t.Errorf("got %s", got)
	}
}

func TestAMaxOnAPeakHoldsForEveryExecution(t *testing.T) {
	spike := flat(100)
	spike[3] = 260 // the mean is 116, and its interval ends at 152
	copies := runOf(figures{&wallTime: flat(1), &peakRSS: flat(150)})
	copies.measurements[0].cleanMetric("peak_rss").Highest = 250
	for _, c := range []struct {
		run         *madeRun
		limit, want string
	}{
		{runOf(figures{&wallTime: flat(1), &peakRSS: spike}), "peak_rss:max=200B", "limit_exceeded"},
		{runOf(figures{&wallTime: flat(1), &peakRSS: spike}), "peak_rss:max=260B", met},
		{runOf(figures{&wallTime: spike}), "wall_time:max=200ns", met},
		{copies, "peak_rss:max=200B", "limit_exceeded"},
	} {
		sections := Variants(c.run.measurements, limited(c.limit))
		if got := decision(sections); got != c.want {
			t.Errorf("%s: got %s, want %s: %v", c.limit, got, c.want, rowsOf(sections, "limits"))
		}
	}
}

func TestLooseFilesAreJudgedByTheirRepetitions(t *testing.T) {
	file := func(value float64, repetitions []float64) *Measurement {
		metric := latency.Of(value)
		metric.Repetitions = repetitions
		return &Measurement{Sections: []Section{{Section: report.Section{Metrics: []report.Metric{metric}}}}}
	}
	for name, c := range map[string]struct {
		candidate     *Measurement
		verdict, gate string
	}{
		"three times as slow": {file(300, around(300, 3)), Worse, "limit_exceeded"},
		"twice as fast":       {file(50, around(50, 3)), Better, met},
		"within drift":        {file(105, around(105, 1)), unclear, met},
		"no repetitions":      {file(300, nil), unclear, "limit_invalid"},
	} {
		sections, err := Artifacts(file(100, around(100, 1)), c.candidate, gated())
		if err != nil {
			t.Fatal(err)
		}
		verdict, gate := rowsOf(sections, "changes")[0]["verdict"], decision(sections)
		if verdict != c.verdict || gate != c.gate {
			t.Errorf("%s: got %s and %s", name, verdict, gate)
		}
	}
}

func TestALimitThatIsStricterThanTheToleranceCanBeExceeded(t *testing.T) {
	for value, want := range map[float64]string{1000: met, 1005: met, 999: met, 995: "limit_exceeded"} {
		run := runOf(figures{&wallTime: flat(1), &rate: flat(1000)}, figures{&wallTime: flat(1), &rate: flat(value)})
		if got := decision(Variants(run.measurements, limited("rate:worse_by=0.2%"))); got != want {
			t.Errorf("from 1000 to %g: got %s, want %s", value, got, want)
		}
	}
}
