package compare

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
)

// Digest is as much of a baseline's measurement as Decided needs. It is small
// enough to travel with a recipe to a host that does not have the baseline.
type Digest struct {
	resolved.Key
	HostID   string          `json:"host_id,omitempty"`
	Sections []digestSection `json:"sections"`
}

type digestSection struct {
	Analyzer string            `json:"analyzer"`
	Pass     string            `json:"pass"`
	Labels   map[string]string `json:"labels,omitempty"`
	Stem     string            `json:"stem,omitempty"`
	Metrics  []digestMetric    `json:"metrics"`
}

type digestMetric struct {
	Name      string  `json:"name"`
	Unit      string  `json:"unit"`
	Runs      int     `json:"runs"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	Detail    bool    `json:"detail,omitempty"`
}

// Digests keeps the metrics of a run that a worse_by could limit.
func Digests(measurements []*Measurement) []Digest {
	var digests []Digest
	for _, m := range measurements {
		digest := Digest{Key: m.Key, HostID: m.fact(rundir.FactHostID)}
		for _, section := range m.Sections {
			kept := digestSection{section.Analyzer, section.Pass, section.Labels, section.Stem, nil}
			for _, metric := range section.Metrics {
				values := figure{Metric: &metric}.samples()
				if metric.Better == "" || len(values) < 2 {
					continue
				}
				spread := stats.Summarize(values)
				kept.Metrics = append(kept.Metrics,
					digestMetric{metric.Name, metric.Unit, len(values), spread.Mean, spread.Deviation, metric.Detail})
			}
			if len(kept.Metrics) > 0 {
				digest.Sections = append(digest.Sections, kept)
			}
		}
		digests = append(digests, digest)
	}
	return digests
}

// Baselines turns digests back into measurements. Of a variant that ran on
// several hosts it takes the one from the candidate's host, or else the first.
func Baselines(digests []Digest, candidate *Measurement) []*Measurement {
	var measurements []*Measurement
	for _, hosts := range lists.GroupBy(digests, Digest.Label) {
		at := slices.IndexFunc(hosts, func(d Digest) bool { return d.HostID == candidate.fact(rundir.FactHostID) })
		measurements = append(measurements, hosts[max(at, 0)].measurement())
	}
	return measurements
}

func (d Digest) measurement() *Measurement {
	m := &Measurement{Key: d.Key}
	for _, kept := range d.Sections {
		section := report.Section{Analyzer: kept.Analyzer, Pass: kept.Pass, Labels: kept.Labels}
		for _, metric := range kept.Metrics {
			section.Metrics = append(section.Metrics, report.Metric{
				Name: metric.Name, Unit: metric.Unit, Value: metric.Mean, Detail: metric.Detail,
				Repetitions: stats.Resembling(metric.Runs, metric.Mean, metric.Deviation),
			})
		}
		m.Sections = append(m.Sections, Section{Section: section, Stem: kept.Stem})
	}
	return m
}
