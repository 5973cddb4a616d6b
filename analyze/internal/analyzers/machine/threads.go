package machine

import (
	"context"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
	"github.com/perfrig/perfrig/internal/units"
)

// threads tells where a recipe asked for more threads than the workload had CPUs.
type threads struct{}

var tooManyThreads = analyzer.Warning("more_threads_than_cpus", "give fewer threads, or more CPUs")

func (threads) About() analyzer.About {
	return analyzer.About{Name: "threads", Title: "Threads", Findings: []analyzer.Finding{tooManyThreads}}
}

func (threads) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	passes := subject.Passes()
	if len(passes) == 0 || passes[0][0].Series == nil || subject.Host == nil {
		return nil, nil
	}
	setting := passes[0][0].Series.Env["OMP_NUM_THREADS"]
	cpus, _ := topology.ParseList(subject.Host.Fingerprint[rundir.FactCPUAffinity])
	if setting == nil || len(cpus) == 0 {
		return nil, nil
	}
	if count, _ := strconv.Atoi(string(*setting)); count <= len(cpus) {
		return nil, nil
	}
	const message = "There are more threads than the %s that the workload may use, so the host limits their speed-up."
	var result analyzer.Result
	result.Say(tooManyThreads.Sayf(message, units.Plural(len(cpus), "CPU")))
	return []analyzer.Result{result}, nil
}
