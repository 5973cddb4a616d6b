package source

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Variant is a subject from a run, with what identifies it. Key has no pass.
type Variant struct {
	resolved.Key
	HostName string
	Series   []*resolved.Series // its passes
	*analyzer.Subject
}

// planned is a variant of the recipe, on all hosts.
type planned struct {
	key    resolved.Key
	series []*resolved.Series
	byHost map[string]*Variant
}

// Variants splits a run by workload, variant and host, in the recipe's order.
// Executions of different hosts never share a subject. A variant that never
// ran is there too, with no executions, or the next would pass for the baseline.
func (s *Scratch) Variants(ctx context.Context, run *rundir.Run) ([]*Variant, error) {
	var order []*planned
	byID := map[[2]string]*planned{}
	enter := func(key resolved.Key) *planned {
		id := [2]string{key.WorkloadID(), key.Variant}
		if byID[id] == nil {
			key.Pass = ""
			byID[id] = &planned{key: key, byHost: map[string]*Variant{}}
			order = append(order, byID[id])
		}
		return byID[id]
	}
	for i := range run.Recipe.Series {
		p := enter(run.Recipe.Series[i].Key)
		p.series = append(p.series, &run.Recipe.Series[i])
	}
	views := viewsOf(run)
	hosts := map[string][]string{} // of each workload
	for _, record := range run.Executions {
		execution, err := executionOf(ctx, run, record)
		if err != nil {
			return nil, err
		}
		p := enter(record.Key)
		execution.Series = views[record.Host].own(p.pass(record.Key))
		splitServices(execution)
		workload := record.WorkloadID()
		if p.byHost[record.Host] == nil && !slices.Contains(hosts[workload], record.Host) {
			hosts[workload] = append(hosts[workload], record.Host)
		}
		if variant := p.onHost(run, views, record.Host); record.Outcome.Succeeded() && !record.Warmup {
			variant.Executions = append(variant.Executions, execution)
		} else {
			variant.Others = append(variant.Others, execution)
		}
	}
	for _, names := range hosts { // the order in which the hosts delivered is chance
		slices.SortStableFunc(names, func(a, b string) int { return views[a].position - views[b].position })
	}
	var variants []*Variant
	for _, p := range order {
		names := hosts[p.key.WorkloadID()]
		if len(names) == 0 {
			names = []string{rundir.LocalHost}
			if run.Spread != nil {
				names[0] = "" // no host has run it
			} else if len(run.Hosts) > 0 {
				names[0] = run.Hosts[0].Name
			}
		}
		for _, name := range names {
			variant := p.onHost(run, views, name)
			variant.Series = lists.Map(p.series, views[name].own)
			if err := s.identify(ctx, withServices(slices.Concat(variant.Executions, variant.Others))); err != nil {
				return nil, err
			}
			variants = append(variants, variant)
		}
	}
	return variants, ctx.Err()
}

// pass finds a series, and makes a bare one for an execution that the recipe does not know.
func (p *planned) pass(key resolved.Key) *resolved.Series {
	for _, series := range p.series {
		if series.Pass == key.Pass {
			return series
		}
	}
	p.series = append(p.series, &resolved.Series{Key: key})
	return p.series[len(p.series)-1]
}

func (p *planned) onHost(run *rundir.Run, views map[string]view, name string) *Variant {
	if p.byHost[name] == nil {
		subject := &analyzer.Subject{Run: cmp.Or(views[name].run, run), Host: views[name].host}
		p.byHost[name] = &Variant{Key: p.key, HostName: name, Subject: subject}
	}
	return p.byHost[name]
}

func executionOf(ctx context.Context, run *rundir.Run, record *rundir.Execution) (*analyzer.Execution, error) {
	execution := &analyzer.Execution{Record: record, Source: record.Folder}
	if record.Folder == "" {
		return execution, nil
	}
	folder := filepath.FromSlash(record.Folder)
	stored := filepath.Join(run.Files(), folder)
	files, err := new(Loose).walk(ctx, stored, filepath.Join(run.Dir, folder), "")
	for _, file := range files {
		if strings.HasPrefix(file.Name, rundir.CollectedDir+"/") {
			file.Name = strings.TrimSuffix(file.Name, rundir.CompressedSuffix)
		}
	}
	execution.All = files
	return execution, err
}
