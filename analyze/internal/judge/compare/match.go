package compare

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/secret"
	"github.com/perfrig/perfrig/internal/units"
)

// match is a candidate and the baseline that it is compared with.
type match struct{ baseline, candidate *Measurement }

// matchVariants sets each variant against the first of its workload on the same host.
// It also gives the variants that serve as a baseline.
func matchVariants(measurements []*Measurement) (matches []match, baselines []*Measurement) {
	workloadOnHost := func(m *Measurement) string { return m.WorkloadID() + " " + m.Host }
	for _, variants := range lists.GroupBy(measurements, workloadOnHost) {
		for _, m := range variants[1:] {
			matches = append(matches, match{variants[0], m})
			baselines = append(baselines, variants[0])
		}
	}
	return matches, baselines
}

// matchRuns finds each candidate's baseline by workload, variant and host. Where
// both runs have only one workload name or variant, it may differ: a run is
// often named after the very command that changed. So may the host, where each
// workload had only one: which node Slurm gives a task is chance.
func matchRuns(baselines, candidates []*Measurement) (matches []match, findings []report.Finding) {
	id := identifier(baselines, candidates)
	waiting := map[string]*Measurement{}
	for _, m := range baselines {
		waiting[id(m)] = m
	}
	var onlyBaseline, onlyCandidate []string
	for _, m := range candidates {
		if baseline := waiting[id(m)]; baseline != nil {
			matches = append(matches, match{baseline, m})
			delete(waiting, id(m))
		} else {
			onlyCandidate = append(onlyCandidate, m.label())
		}
	}
	for _, m := range baselines {
		if waiting[id(m)] != nil {
			onlyBaseline = append(onlyBaseline, m.label())
		}
	}
	if len(matches) == 0 {
		return nil, []report.Finding{NotComparable.Of(
			"Not comparable: the runs have no workload, variant and host in common.",
			"baseline: "+units.List(onlyBaseline, listed)+"\ncandidate: "+units.List(onlyCandidate, listed))}
	}
	return matches, slices.Concat(onlyIn("baseline", onlyBaseline), onlyIn("candidate", onlyCandidate))
}

// identifier gives what two measurements must share to be matched.
func identifier(baselines, candidates []*Measurement) func(*Measurement) string {
	type part = func(*Measurement) string
	parts := []part{
		func(m *Measurement) string { return m.Workload },
		func(m *Measurement) string { return strings.TrimPrefix(m.WorkloadID(), m.Workload) },
		func(m *Measurement) string { return m.Variant },
	}
	if onSeveralHosts(baselines) || onSeveralHosts(candidates) {
		parts = append(parts, func(m *Measurement) string { return m.Host })
	}
	// values counts those that a part has in each run.
	values := func(of part) [2]int {
		return [2]int{len(lists.GroupBy(baselines, of)), len(lists.GroupBy(candidates, of))}
	}
	var needed []part
	for _, of := range parts {
		// A secret may have another name in each run, so the names go unless they tell measurements apart.
		unnamed := func(m *Measurement) string { return secret.Unnamed(of(m)) }
		switch counts := values(of); {
		case max(counts[0], counts[1]) <= 1:
		case counts == values(unnamed):
			needed = append(needed, unnamed)
		default:
			needed = append(needed, of)
		}
	}
	return func(m *Measurement) (id string) {
		for _, of := range needed {
			id += of(m) + "\x00"
		}
		return id
	}
}

// onSeveralHosts reports whether some workload ran on more than one host.
func onSeveralHosts(measurements []*Measurement) bool {
	return slices.ContainsFunc(byWorkload(measurements), func(variants []*Measurement) bool {
		return slices.ContainsFunc(variants, func(m *Measurement) bool { return m.Host != variants[0].Host })
	})
}

func onlyIn(run string, labels []string) []report.Finding {
	if len(labels) == 0 {
		return nil
	}
	const message = "Not compared: only the %s has %s."
	return []report.Finding{workloadNotCompared.Sayf(message, run, units.List(labels, listed))}
}
