package discover

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Variant is a subject from a run, with what identifies it. Key has no pass.
type Variant struct {
	resolved.Key
	HostName string
	*analyzer.Subject
}

// Variants splits a run by workload, variant and host, in the recipe's order.
// Executions of different hosts never share a subject.
func Variants(ctx context.Context, run *rundir.Run) ([]*Variant, error) {
	type variantID struct{ workload, variant string }
	type seriesID struct {
		variantID
		pass string
	}
	var order []variantID
	byID := map[variantID][]*Variant{}
	series := map[seriesID]*resolved.Series{}
	enter := func(key resolved.Key) variantID {
		id := variantID{key.WorkloadID(), key.Variant}
		if _, known := byID[id]; !known {
			order, byID[id] = append(order, id), nil
		}
		return id
	}
	for i := range run.Recipe.Series {
		s := &run.Recipe.Series[i]
		series[seriesID{enter(s.Key), s.Pass}] = s
	}
	for _, record := range run.Executions {
		id := enter(record.Key)
		var variant *Variant
		variant, byID[id] = onHost(byID[id], run, record)
		execution, err := executionOf(ctx, run, record)
		if err != nil {
			return nil, err
		}
		if execution.Series = series[seriesID{id, record.Pass}]; execution.Series == nil {
			execution.Series = &resolved.Series{Key: record.Key}
		}
		if record.Outcome.Succeeded() && !record.Warmup {
			variant.Executions = append(variant.Executions, execution)
		} else {
			variant.Others = append(variant.Others, execution)
		}
	}
	var variants []*Variant
	for _, id := range order {
		variants = append(variants, byID[id]...)
	}
	return variants, nil
}

// onHost finds the variant on the record's host, or adds it.
func onHost(variants []*Variant, run *rundir.Run, record *rundir.Execution) (*Variant, []*Variant) {
	for _, variant := range variants {
		if variant.HostName == record.Host {
			return variant, variants
		}
	}
	variant := &Variant{Key: record.Key, HostName: record.Host, Subject: &analyzer.Subject{Run: run, Host: run.Host(record.Host)}}
	variant.Pass = ""
	return variant, append(variants, variant)
}

func executionOf(ctx context.Context, run *rundir.Run, record *rundir.Execution) (*analyzer.Execution, error) {
	execution := &analyzer.Execution{Record: record, Source: record.Folder}
	if record.Folder == "" {
		return execution, nil
	}
	files, err := new(Loose).walk(ctx, filepath.Join(run.Dir, filepath.FromSlash(record.Folder)), "")
	for _, file := range files {
		if strings.HasPrefix(file.Name, rundir.CollectedDir+"/") {
			file.Name = strings.TrimSuffix(file.Name, rundir.CompressedSuffix)
		}
	}
	execution.All = files
	return execution, err
}
