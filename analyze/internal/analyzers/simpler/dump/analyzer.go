package dump

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/jsonread"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
)

const title = "simpler args dump"

// Analyzer reads args dumps. Given two of them, it also compares them.
type Analyzer struct{}

// dump is a manifest with its payloads.
type dump struct {
	*manifest
	outputs.File
	payloadPath string    // empty if there is no such file
	payloads    *payloads // nil then, and no argument has stored elements
	chosen      []*arg
}

// Analyze implements analyzer.Analyzer.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	keep, err := parseFilter(options)
	if err != nil {
		return nil, err
	}
	results, err := analyzer.EachExecution(ctx, subject, func(e *analyzer.Execution) ([]analyzer.Result, error) {
		return analyzeExecution(ctx, e, keep, options)
	})
	return outputs.Distinguish(results), err
}

func analyzeExecution(
	ctx context.Context, execution *analyzer.Execution, keep filter, options analyzer.Options,
) ([]analyzer.Result, error) {
	var dumps []*dump
	var results []analyzer.Result
	files, faults := outputs.Newest(execution, simpler.DumpManifest)
	for _, file := range files {
		d, err := load(file, keep)
		var result analyzer.Result
		if err == nil {
			defer d.payloads.close()
			result, err = d.describe(ctx, options)
		}
		if err != nil {
			faults = errors.Join(faults, err)
			continue
		}
		result.Title = title
		dumps = append(dumps, d)
		results = append(results, file.Result(result))
	}
	if len(dumps) != 2 || execution.Record != nil || options.Export != "" {
		return results, faults
	}
	a, b := dumps[0], dumps[1]
	if a.Rank != b.Rank && a.Given == b.Given { // two ranks of one run are meant to differ
		return results, faults
	}
	differences, err := compare(a, b)
	if err != nil {
		return results, errors.Join(faults, err)
	}
	for _, result := range results {
		for i := range result.Tables {
			result.Tables[i].Detail = true
		}
	}
	return slices.Insert(results, 0, differences), faults
}

// load takes the payloads only from beside the manifest, wherever that says they are.
func load(file outputs.File, keep filter) (*dump, error) {
	m, err := jsonread.LoadWhole(file.File, parseManifest)
	if err != nil {
		return nil, err
	}
	d := &dump{manifest: m, File: file, chosen: lists.Filter(m.Args, keep.keeps)}
	isPayload := func(beside *analyzer.File) bool {
		return m.PayloadFile == "" || input.Unpacked(path.Base(beside.Name)) == path.Base(m.PayloadFile)
	}
	if payload, found := lists.Find(file.Beside(simpler.DumpPayload), isPayload); found {
		d.payloadPath = payload.Disk()
	}
	if d.payloads, err = openPayloads(d.payloadPath); err != nil {
		return nil, err
	}
	for _, a := range m.Args {
		a.cut = a.Size > 0 && (d.payloads == nil || a.Size > d.payloads.size-a.Offset)
	}
	return d, nil
}

func (d *dump) describe(ctx context.Context, options analyzer.Options) (result analyzer.Result, err error) {
	if slices.Contains(exportFormats, options.Export) {
		file, err := d.export(options.Export)
		result.Draw(file)
		return result, err
	}
	for _, a := range d.chosen {
		if err := errors.Join(d.payloads.measure(a), ctx.Err()); err != nil {
			return result, err
		}
	}
	return d.result(options.Top), nil
}

// isWhole reports whether the filters keep every argument.
func (d *dump) isWhole() bool { return len(d.chosen) == len(d.Args) }
