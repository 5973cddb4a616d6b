package analyzer

import (
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

// Samples gathers one metric over the executions of a series, in order of time.
//
// Copies that ran side by side in one round met the same noise, so they make
// one sample: their mean.
type Samples struct {
	Values []float64
	Rounds []int

	highest float64
	copies  map[int]int // beyond the first, by position
	byRound map[int]int
}

// Sample gathers a value from each execution of a run that has one.
func Sample(executions []*Execution, read func(*Execution) (value float64, known bool)) *Samples {
	var samples Samples
	for _, execution := range executions {
		if value, known := read(execution); known {
			samples.Add(execution.Record, value)
		}
	}
	return &samples
}

// Average adds the mean of a metric over some executions of one series, and reports whether any has it.
// That takes far less memory than a result for each execution.
func (r *Result) Average(metric Metric, executions []*Execution, read func(*Execution) (float64, bool)) bool {
	samples := Sample(executions, read)
	if len(samples.Values) > 0 {
		r.Metrics = append(r.Metrics, samples.Mean(metric.Of(0), executions[0].Series))
	}
	return len(samples.Values) > 0
}

// Add takes the metric's value in one execution.
func (s *Samples) Add(record *rundir.Execution, value float64) {
	if len(s.Values) == 0 || value > s.highest {
		s.highest = value
	}
	if at, known := s.position(record.Round); known {
		if s.copies == nil {
			s.copies = map[int]int{}
		}
		s.copies[at]++
		s.Values[at] += (value - s.Values[at]) / float64(s.copies[at]+1)
		return
	}
	if s.byRound != nil {
		s.byRound[record.Round] = len(s.Values)
	}
	s.Values = append(s.Values, value)
	s.Rounds = append(s.Rounds, record.Round)
}

// position finds a round. It builds an index only once rounds come out of order.
func (s *Samples) position(round int) (int, bool) {
	if s.byRound == nil {
		last := len(s.Rounds) - 1
		if last < 0 || round >= s.Rounds[last] {
			return last, last >= 0 && round == s.Rounds[last]
		}
		s.byRound = make(map[int]int, len(s.Rounds))
		for at, known := range s.Rounds {
			s.byRound[known] = at
		}
	}
	at, known := s.byRound[round]
	return at, known
}

// Mean fills in the metric's samples, their mean and its interval. How wide
// that is depends on whether the series ran to a precision.
func (s *Samples) Mean(metric report.Metric, series *resolved.Series) report.Metric {
	mean, low, high, ok := stats.MeanIntervalAt(s.Values, stats.AlphaFor(series != nil && series.Precision > 0))
	metric.Statistic, metric.Value, metric.Samples, metric.Rounds = "mean", mean, s.Values, s.Rounds
	metric.Highest = s.highest
	metric.Low, metric.High = nil, nil
	if ok {
		metric.Low, metric.High = &low, &high
	}
	return metric
}
