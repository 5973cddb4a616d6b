package compare

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
)

// regressionLimit is the worse_by, in percent, of --fail-on-regression.
const regressionLimit = 10.0

// rank orders the metrics of a comparison. All but the last are its headlines.
type rank int

const (
	ownFigure     rank = iota // what the workload is run for
	elapsedTime               // wall time, where that shows the workload's speed
	otherHeadline             // a primary or limited metric
	noHeadline
)

// role is the part that a metric plays in the verdicts on one workload.
type role struct {
	declared analyzer.Metric
	rank     rank
	// limited is true under any limit. worseBy is the limit on the change, in percent, or nil.
	limited bool
	worseBy *float64
	// implied says that worseBy comes from --fail-on-regression.
	implied bool
	// arbitrary says that the value follows from how long the workload was run, and not from its speed.
	arbitrary bool
	// onlyTime marks an arbitrary wall time that no figure of the workload's own stands in for.
	onlyTime bool
}

func (r role) isHeadline() bool { return r.rank != noHeadline }

// ranker gives the metrics of a measurement their roles.
type ranker struct {
	settings           Settings
	measurement        *Measurement
	compared           []*Measurement // it, and those that it is compared with
	limits             map[*report.Metric][]limit
	selfTimed, stopped bool
}

// newRanker also takes those that the measurement is compared with: if the
// time of one of them is arbitrary, so is the change in it.
func newRanker(m *Measurement, settings Settings, others ...*Measurement) *ranker {
	all := append([]*Measurement{m}, others...)
	k := &ranker{
		settings: settings, measurement: m, compared: all, limits: map[*report.Metric][]limit{},
		selfTimed: slices.ContainsFunc(all, (*Measurement).selfTimed),
		stopped:   slices.ContainsFunc(all, (*Measurement).wasStopped),
	}
	for _, l := range settings.limitsOf(m) {
		for _, f := range m.figuresUnder(l) {
			k.limits[f.Metric] = append(k.limits[f.Metric], l)
		}
	}
	return k
}

// timeShowsSpeed is false if the program or perfrig chose when an execution ended.
func (k *ranker) timeShowsSpeed() bool { return !k.selfTimed && !k.stopped }

func (k *ranker) roleOf(f figure) role {
	r := role{declared: k.settings.declaration(k.measurement, f.Name)}
	for _, l := range k.limits[f.Metric] {
		r.limited = true
		if l.WorseBy != nil && (r.worseBy == nil || *l.WorseBy < *r.worseBy) {
			r.worseBy = l.WorseBy
		}
	}
	// A limit that names the metric is the user's word that its value means something.
	r.arbitrary = !r.limited && k.isArbitrary(f, r.declared)
	r.onlyTime = r.arbitrary && f.Name == analyzer.WallTime && isClean(f.section.Pass) && !k.hasOwnFigure()
	r.rank = k.rankOf(f, r)
	if k.settings.FailOnRegression && r.worseBy == nil && k.isGatedByDefault(f, r) {
		r.limited, r.implied, r.worseBy = true, true, new(regressionLimit)
	}
	if r.limited {
		r.rank = min(r.rank, otherHeadline)
	}
	return r
}

func (k *ranker) hasOwnFigure() bool {
	return slices.ContainsFunc(k.measurement.figures(), func(f figure) bool {
		return k.settings.declaration(k.measurement, f.Name).Own && f.Better != ""
	})
}

// isArbitrary is true of the wall time of a workload that perfrig stopped, and
// of the totals of a program that chose how much work to do.
func (k *ranker) isArbitrary(f figure, declared analyzer.Metric) bool {
	if f.Name == analyzer.WallTime {
		return !k.timeShowsSpeed()
	}
	isTotal := slices.Contains([]string{report.Nanoseconds, report.Count, report.Bytes, "J"}, f.Unit)
	isReported := f.section.SelfTimed || declared.Own || declared.Reported || f.Name == analyzer.TimeToReady
	return k.selfTimed && isTotal && !declared.Peak && !isReported
}

func (k *ranker) rankOf(f figure, r role) rank {
	// An extra pass disturbs the workload, so the clean pass's figure is the one to go by.
	disturbed := !isClean(f.section.Pass) && k.measurement.cleanMetric(f.Name) != nil
	switch {
	case r.arbitrary || disturbed:
		return noHeadline
	case r.declared.Own && f.Better != "":
		return ownFigure
	case f.Name == analyzer.WallTime && k.timeShowsSpeed():
		return elapsedTime
	case r.declared.Own || r.declared.Primary, f.Name == analyzer.TreePeakMemory && k.isMemoryFigure(f):
		return otherHeadline
	}
	return noHeadline
}

// isGatedByDefault reports whether --fail-on-regression covers a metric.
func (k *ranker) isGatedByDefault(f figure, r role) bool {
	switch {
	case f.Better == "":
		return false
	case k.measurement.Run == nil:
		return r.isHeadline() // loose files have no wall time, so their headline metrics are gated
	case r.rank == ownFigure:
		return isClean(f.section.Pass) || len(f.samples()) > 1 // an extra pass mostly runs once
	case f.Name == analyzer.TimeToReady, f.Name == analyzer.ServiceCPUTime:
		return !r.arbitrary && len(f.samples()) > 1 // a service may start only once
	}
	return r.rank == elapsedTime || k.isMemoryFigure(f)
}
