package strace

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// Name and Title are those of the sections.
const (
	Name  = "strace"
	Title = "simpler rounds"
)

// Results gives one for each run, rank, case and callable, in the order of Rounds, and leaves the first
// warmup rounds of each out of its statistics. One more says so if the log, or its last run, has no rounds.
func (l *Log) Results(warmup int, options analyzer.Options) []analyzer.Result {
	l.findSeries()
	var results []analyzer.Result
	for _, s := range l.series {
		l.summarize(s, warmup)
		results = append(results, s.result(len(l.series) > 1, options))
	}
	var empty analyzer.Result
	if len(l.series) == 0 {
		empty.Say(noRounds.Sayf("The log has markers, but none of a run: start-up work is not a round."))
		results = append(results, empty)
	} else if l.series[len(l.series)-1].run < l.runs {
		empty.Say(noRounds.Sayf(
			"The newest of the log's %d runs has no rounds: it was cut off, or it failed at its start.", l.runs))
		empty.Label("run", strconv.Itoa(l.runs))
		results = append(results, empty)
	}
	l.addDamage(&results[0])
	results[0].Show(l.otherSpans())
	if options.Charts {
		results[0].Observed = l.Observed(options.Export != "")
	}
	return results
}

// Rounds counts those of each result, with the warm-up.
func (l *Log) Rounds() []int {
	return lists.Map(l.series, func(s *series) int { return len(s.rounds) })
}

func (l *Log) summarize(s *series, warmup int) {
	s.warmup = min(warmup, len(s.rounds))
	var group sync.WaitGroup
	group.Go(func() { s.tops = l.tree(s.counted()) })
	times := make([]int64, 0, len(s.rounds))
	for f := range figureCount {
		times = times[:0]
		for _, r := range s.counted() {
			if r.times[f] != absent {
				times = append(times, r.times[f])
			}
		}
		s.summaries[f] = summarize(times)
	}
	group.Wait()
}

func (s *series) result(several bool, options analyzer.Options) (r analyzer.Result) {
	r.Labels = s.labels
	if s.failed > 0 {
		r.Say(roundFailed.Sayf("Left out %s: a run that fails still prints its spans.",
			units.Plural(s.failed, "failed round")))
	}
	if len(s.counted()) > 0 {
		s.addMetrics(&r)
		s.addBounds(&r)
		s.addStartUp(&r)
		tree := s.treeTable()
		tree.Detail = several || len(s.rounds) == 1
		r.Tables = []report.Table{s.summaryTable(), tree}
	} else if len(s.rounds) > 0 {
		r.Say(onlyWarmup.Sayf("Nothing is left of %s after the warm-up.", units.Plural(len(s.rounds), "round")))
	}
	r.Show(s.roundsTable(options.Top))
	if options.Charts && len(s.rounds) > 1 {
		r.Draw(s.plot())
	}
	return r
}

func (s *series) addMetrics(r *analyzer.Result) {
	for f, metric := range timeMetrics {
		switch {
		case s.summaries[f].count > 0:
			r.Measure(metric, s.summaries[f].median)
		case f == hostTime:
			r.Lack(metric, "no round has its root span: the log is cut off, or the run never returned", "")
		case s.summaries[deviceTime].count == 0:
			r.Lack(metric, "the log has no device spans, as with SIMPLER_DEVICE_STRACE_ENABLE=0",
				"unset SIMPLER_DEVICE_STRACE_ENABLE")
		default:
			r.Lack(metric, "no round has this span; the host_build_graph runtime reports only Host and Device", "")
		}
	}
	r.Measure(countMetric, float64(len(s.counted())))
}

// summaryTable keeps the count of rounds out of its title, as the tables of
// several cases, or of a comparison's two sides, are shown under one.
func (s *series) summaryTable() report.Table {
	table := roundSummaryTable.Of()
	if s.warmup > 0 {
		table.Title = "After " + units.Plural(s.warmup, "warm-up round")
	}
	for f, own := range s.summaries {
		if own.count == 0 {
			continue
		}
		row := report.Row{
			"figure": figureNames[f], "median": own.median, "mean": own.mean, "min": own.least, "max": own.greatest,
			"rounds": own.count, "stddev": own.deviation, "trimmed_mean": own.trimmedMean,
		}
		if first := s.rounds[0].times[f]; first != absent {
			row["first_round"] = first
		}
		table.Rows = append(table.Rows, analyzer.Sparse(row))
	}
	return table
}

func (s *series) roundsTable(top int) report.Table {
	table := roundsTable.Of()
	// A column stays if any round has its time, even one that is not shown.
	table.Columns = slices.DeleteFunc(table.Columns, func(c report.Column) bool {
		f := slices.Index(figureNames[:], c.Name)
		return f >= 0 && !slices.ContainsFunc(s.rounds, func(r round) bool { return r.times[f] != absent })
	})
	warmup := slices.IndexFunc(table.Columns, func(c report.Column) bool { return c.Name == "warmup" })
	table.Columns[warmup].Detail = s.warmup == 0
	number := 0
	return analyzer.Fill(table, s.rounds, top, func(r round) report.Row {
		row := report.Row{
			"round": number, "warmup": number < s.warmup, "pid": fmt.Sprint(s.pid), "inv": r.inv, "hid": r.hid,
		}
		number++
		for f, time := range r.times {
			if time != absent {
				row[figureNames[f]] = time
			}
		}
		return row
	})
}

func (s *series) plot() chart.Plot {
	plot := chart.Plot{
		Caption: chart.Caption{Title: "Rounds over time", Note: outputs.SimulatorCaveat},
		X:       chart.Axis{Label: "round"}, Y: chart.Axis{Label: "time", Unit: report.Nanoseconds},
	}
	for f, name := range figureNames {
		line := chart.Series{Name: name}
		for i, r := range s.rounds {
			if t := r.times[f]; t != absent {
				line.X = append(line.X, float64(i))
				line.Y = append(line.Y, float64(t))
			}
		}
		if len(line.X) > 0 {
			plot.Series = append(plot.Series, line)
		}
	}
	if s.warmup > 0 {
		plot.Rules = []chart.Rule{{At: float64(s.warmup) - 0.5, Label: "end of warm-up", Vertical: true}}
	}
	return plot
}
