// Package tasks analyzes simpler's swimlane records and task graphs together.
//
// The overhead model and the critical path need both files, which come from
// separate runs. So one analyzer pairs them, reads each once, and checks that
// they belong together before anything is concluded from the pair.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/critical"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/jsonread"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/overhead"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// Analyzer reads records and graphs.
type Analyzer struct{}

// Analyze implements analyzer.Analyzer.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	query, err := deps.ParseQuery(options)
	if err != nil {
		return nil, err
	}
	captures, graphs, faults := gather(subject)
	// A question about the graph gets its answer, and not the whole report around it.
	if query.Given() && len(graphs) > 0 && !options.Charts {
		captures = nil
	}
	var background sync.WaitGroup
	background.Go(func() {
		for i := 0; i < len(graphs) && ctx.Err() == nil; i++ {
			graphs[i].err = graphs[i].describe(query, options.Top)
		}
	})
	var results []analyzer.Result
	for i := 0; i < len(captures) && ctx.Err() == nil; i++ {
		own, err := describeRecords(captures[i], graphFor(captures[i], graphs), options)
		results = append(results, lists.Map(own, captures[i].Result)...)
		faults = errors.Join(faults, err)
	}
	background.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, g := range graphs {
		if g.err != nil {
			faults = errors.Join(faults, g.err)
			continue
		}
		if wants(options, "dot") && len(g.view.Nodes) > 0 {
			g.result.Draw(g.view.Picture(g.path))
		}
		results = append(results, g.Result(g.result))
	}
	return outputs.Distinguish(results), errors.Join(faults, checkTask(subject, query, graphs))
}

// wants reports whether the output is the page, or an export to this format.
func wants(options analyzer.Options, format string) bool {
	return options.Charts && (options.Export == "" || options.Export == format)
}

// checkTask refuses a task that no graph has.
func checkTask(subject *analyzer.Subject, query deps.Query, graphs []*graphFile) error {
	mayHaveIt := func(g *graphFile) bool { return g.err != nil || g.view.HasTask() }
	if query.Task == nil || len(graphs) == 0 || subject.Run != nil || slices.ContainsFunc(graphs, mayHaveIt) {
		return nil
	}
	return analyzer.Usage(fmt.Errorf("--task: %s has no task %s; --format json --top 0 lists them in task_fan",
		graphs[0].Path, query.Task))
}

func (g *graphFile) describe(query deps.Query, top int) error {
	graph, err := g.load()
	var flows *deps.Dataflow
	if err == nil && query.NeedsDataflow() {
		flows, err = jsonread.LoadWhole(g.File.File, deps.ParseDataflow)
	}
	if err != nil {
		return err
	}
	names, unnamed := g.KernelNames(unreadableInput)
	g.view = graph.View(query, flows, names)
	g.result = g.view.Result(top)
	g.result.Say(unnamed...)
	return nil
}

// describeRecords gives the overhead model, and with a graph that fits also the critical path. g may be nil.
func describeRecords(capture outputs.File, g *graphFile, options analyzer.Options) ([]analyzer.Result, error) {
	records, err := analyzer.Parse(capture.File, swimlane.Parse)
	if err != nil {
		return nil, err
	}
	if len(records.Rows) == 0 {
		return nil, fmt.Errorf("%s has no task records: no task ran on a core, or the capture was lost", capture.Path)
	}
	p, err := pair(capture, records, g)
	if err != nil {
		return nil, err
	}
	names, unnamed := capture.KernelNames(unreadableInput)
	var paths analyzer.Result
	var path []task.ID
	var background sync.WaitGroup
	if p.Graph != nil {
		if names == nil {
			names, _ = g.KernelNames(unreadableInput) // the graph's own section reports a fault
		}
		background.Go(func() { paths, path = critical.Result(p.Linked, names, options.Top) })
	}
	model := overhead.Result(p.Linked, p.noGraph, names)
	background.Wait()
	model.Findings = slices.Concat(p.findings, disturbance(capture, g), records.Losses(), model.Findings, unnamed)
	if records.Simulated && capture.IsLoose() {
		model.Say(outputs.Simulator.Of(outputs.SimulatorCaveat, ""))
	}
	if wants(options, "perfetto") {
		source := p.Observed(names, path, options.Export == "")
		if p.Graph != nil && options.Export != "" {
			source.Flows, source.Counters = p.Flows(), overhead.Counters(p.Linked)
		}
		model.Observed = []observed.Source{source}
	}
	if p.Graph == nil {
		return []analyzer.Result{model}, nil
	}
	g.path = path
	return []analyzer.Result{model, paths}, nil
}

// pairing is records with their graph, or with the reason that they have none.
type pairing struct {
	*swimlane.Linked
	noGraph  string
	findings []report.Finding
}

func pair(capture outputs.File, records *swimlane.Records, g *graphFile) (pairing, error) {
	alone := func(reason string, findings ...report.Finding) (pairing, error) {
		return pairing{records.Link(nil), reason, findings}, nil
	}
	if g == nil {
		if unread := capture.Beside(simpler.Deps); len(unread) > 0 {
			return alone(unread[0].Path + " is empty, or holds no task graph")
		}
		return alone("the verdict and the critical path need this case's deps.json")
	}
	graph, err := g.load()
	if err != nil {
		return alone(g.Path + " cannot be read") // its own section says why
	}
	linked := records.Link(graph)
	findings, err := linked.Check()
	if err == nil {
		linked.NameKernels()
		return pairing{Linked: linked, findings: findings}, nil
	}
	message := fmt.Sprintf("%s does not belong to %s", g.Path, capture.Path)
	// Two output folders of one tree are perfrig's own guess at a pair. Any other pair is the user's.
	isGuess := g.Dir() != capture.Dir() && g.Given == capture.Given
	if capture.IsLoose() && !isGuess {
		return pairing{}, analyzer.Usage(fmt.Errorf("%s: %w. %s", message, err, depsMismatch.Next))
	}
	return alone("the deps.json that was found is of another workload",
		depsMismatch.Of(message+", and was refused.", err.Error()))
}
