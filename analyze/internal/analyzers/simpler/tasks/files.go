package tasks

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
)

// graphFile is a deps.json that is read at most once.
type graphFile struct {
	outputs.File
	load func() (*deps.Graph, error)
	// path is the critical path of the last records that were paired with the graph.
	path []task.ID

	// These are set by describe.
	view   *deps.View
	result analyzer.Result
	err    error
}

// gather finds the records and the graphs of all passes. Named records bring the graph that lies beside them.
func gather(subject *analyzer.Subject) (captures []outputs.File, graphs []*graphFile, faults error) {
	for _, execution := range subject.Executions {
		records, recordsErr := outputs.Newest(execution, simpler.Records)
		files, graphErr := outputs.Newest(execution, simpler.Deps)
		faults = errors.Join(faults, recordsErr, graphErr)
		captures = append(captures, records...)
		hasGraph := len(files) > 0
		for _, capture := range records {
			if capture.Named && !hasGraph {
				for _, file := range capture.Beside(simpler.Deps) {
					files = append(files, outputs.Locate(execution, file))
				}
			}
		}
		for _, same := range lists.GroupBy(files, func(f outputs.File) string { return f.Path }) {
			load := sync.OnceValues(func() (*deps.Graph, error) { return analyzer.Parse(same[0].File, deps.Parse) })
			graphs = append(graphs, &graphFile{File: same[0], load: load})
		}
	}
	return captures, graphs, faults
}

// graphFor picks the graph for records: the only one that the user led to,
// the one beside them, or else the last of their case.
func graphFor(capture outputs.File, graphs []*graphFile) *graphFile {
	only := len(graphs) == 1 && capture.IsLoose()
	for _, suits := range []func(*graphFile) bool{
		func(*graphFile) bool { return only },
		func(g *graphFile) bool { return g.Dir() == capture.Dir() },
		func(g *graphFile) bool { return g.SameCase(capture) && (g.Folder != "" || !capture.IsLoose()) },
	} {
		for _, g := range slices.Backward(graphs) {
			if suits(g) {
				return g
			}
		}
	}
	return nil
}

// disturbance tells of records from a run that also made a graph. A JIT program
// keeps its folder from run to run, so there a neighbour proves nothing.
func disturbance(capture outputs.File, g *graphFile) []report.Finding {
	finding := timedWithDepGen.Of(
		"The tasks seem to have been timed while their dependencies were recorded, which disturbs the timing.",
		"deps.json lies in the output folder of the records")
	switch {
	case !capture.IsLoose() &&
		slices.Contains(capture.Execution.Series.Command.Expand(resolved.Given{}), "--enable-dep-gen"):
		finding.Level, finding.Evidence = report.Warning, "the command has --enable-dep-gen"
	case g == nil || g.Dir() != capture.Dir() || capture.Folder == "" || strings.HasPrefix(capture.Case, "_jit_"):
		return nil
	}
	return []report.Finding{finding}
}
