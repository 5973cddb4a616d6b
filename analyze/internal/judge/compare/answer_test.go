package compare

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/report"
)

// told lists the verdicts in the order of the report, each with its metric.
func told(sections []report.Section) []string {
	var all []string
	for _, finding := range findingsOf(sections) {
		if verdict, isVerdict := strings.CutPrefix(finding.Code, "change_"); isVerdict {
			all = append(all, strings.Fields(finding.Evidence)[0]+" "+verdict)
		}
	}
	return all
}

func TestWhatLeadsAComparison(t *testing.T) {
	baseline := figures{&wallTime: flat(100), &peakRSS: flat(100), &cpuTime: flat(100)}
	reporting := figures{&wallTime: flat(100), &cpuTime: flat(100), &latency: flat(100), &rate: flat(100)}
	changed := func(from figures, to figures) *madeRun {
		for declared, values := range from {
			if to[declared] == nil {
				to[declared] = values
			}
		}
		return runOf(from, to)
	}
	for name, c := range map[string]struct {
		run  *madeRun
		want []string
	}{
		"wall time, if there is nothing else": {
			changed(baseline, figures{&wallTime: flat(50)}), []string{"wall_time better"},
		},
		"an own figure before wall time": {
			changed(reporting, figures{&wallTime: flat(50), &latency: flat(200)}),
			[]string{"latency worse", "wall_time better"},
		},
		"the worst of the own figures": {
			changed(reporting, figures{&latency: flat(50), &rate: flat(50)}), []string{"rate worse", "latency better"},
		},
		"a slower wall time before own figures that are the same": {
			changed(reporting, figures{&wallTime: flat(200)}), []string{"wall_time worse", "latency same"},
		},
		"no time of a program that chose its iterations": {
			changed(reporting, figures{&wallTime: flat(200), &cpuTime: flat(200)}).selfTimed(),
			[]string{"latency same"},
		},
		"no wall time of a program that was stopped": {
			changed(reporting, figures{&wallTime: flat(200)}).stopped(), []string{"latency same"},
		},
		"more memory before no clear difference": {
			changed(baseline, figures{&wallTime: around(101, 20), &peakRSS: flat(105)}),
			[]string{"peak_rss worse", "wall_time unclear"},
		},
		"more memory beside a gain": {
			changed(baseline, figures{&wallTime: flat(50), &peakRSS: flat(300)}),
			[]string{"wall_time better", "peak_rss worse"},
		},
		"much more CPU time before the same wall time": {
			changed(baseline, figures{&cpuTime: flat(200)}), []string{"cpu worse", "wall_time same"},
		},
		"more CPU time is the price of a gain": {
			changed(baseline, figures{&wallTime: flat(50), &cpuTime: flat(200)}), []string{"wall_time better"},
		},
	} {
		if got := told(Variants(c.run.measurements, plain())); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARegressionInTheLastOfManyCellsComesFirst(t *testing.T) {
	const cells = 80
	run := newRun()
	for point := 1; point <= cells; point++ {
		candidate := figures{&wallTime: around(100, 20), &peakRSS: flat(100)}
		if point == cells {
			candidate[&peakRSS] = flat(200)
		}
		run.interleave(point, figures{&wallTime: flat(100), &peakRSS: flat(100)}, candidate)
	}
	sections := Variants(run.measurements, plain())
	if got := told(sections); got[0] != "peak_rss worse" || len(got) != cells+1 {
		t.Errorf("got %q", got)
	}
	if first := rowsOf(sections, "verdicts")[0]; first["metric"] != "peak_rss" {
		t.Errorf("a table that will be cut starts with %v", first)
	}
}

func TestTheTotalsOfASelfTimedProgramGetNoVerdict(t *testing.T) {
	run := runOf(
		figures{&wallTime: flat(600), &cpuTime: flat(600), &peakRSS: flat(100), &latency: flat(1000)},
		figures{&wallTime: flat(200), &cpuTime: flat(200), &peakRSS: flat(50), &latency: flat(2000)},
	).selfTimed()
	want := map[any]string{"wall_time": unclear, "cpu": unclear, "peak_rss": Better, "latency": Worse}
	for _, row := range rowsOf(Variants(run.measurements, plain()), "changes") {
		if row["verdict"] != want[row["metric"]] {
			t.Errorf("got %v", row)
		}
	}
}

func TestMoreMemoryComesBeforeManyGains(t *testing.T) {
	run := newRun()
	for point, memory := range []float64{100, 100, 100, 100, 200} {
		run.interleave(point+1,
			figures{&wallTime: flat(100), &peakRSS: flat(100)}, figures{&wallTime: flat(50), &peakRSS: flat(memory)})
	}
	if got := told(Variants(run.measurements, plain())); got[0] != "peak_rss worse" {
		t.Errorf("got %q", got)
	}
}

func TestATimePerOperationTakesThePlaceOfWallTime(t *testing.T) {
	run := runOf(figures{&wallTime: flat(100), &perOp: flat(20)}, figures{&wallTime: flat(300), &perOp: flat(10)})
	sections := Variants(run.measurements, gated())
	if got := told(sections); !slices.Equal(got, []string{"step better"}) || decision(sections) != met {
		t.Errorf("got %q, and the gate is %s", got, decision(sections))
	}
}

func TestWallTimeDoesNotCallACandidateBetterWhoseOwnFigureIsWorse(t *testing.T) {
	run := runOf(figures{&wallTime: flat(100), &latency: flat(10)}, figures{&wallTime: flat(50), &latency: flat(20)})
	got := findingsOf(Variants(run.measurements, plain()))[1].Message
	if got != "wall_time is better in b than in a: -50.0%." {
		t.Errorf("got %q", got)
	}
}

func TestAStoppedWorkloadWithNoFigureOfItsOwnHasNoSpeedup(t *testing.T) {
	run := newRun().interleave(1, figures{&wallTime: flat(100)}).interleave(2, figures{&wallTime: flat(50)}).stopped()
	if rows := rowsOf(Scaling(run.measurements, plain()), "scaling"); len(rows) != 2 || rows[1]["speedup"] != nil {
		t.Errorf("got %v", rows)
	}
}
