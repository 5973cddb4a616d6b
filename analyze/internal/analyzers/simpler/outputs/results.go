package outputs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// SimulatorCaveat goes with every picture of times: few files say where they were recorded.
const SimulatorCaveat = "Times from the simulator (a2a3sim, a5sim) measure host threads and say nothing about an NPU."

var (
	newestOutput = analyzer.Note("newest_output", "")
	// Simulator says that times are not those of an NPU.
	Simulator = analyzer.Note("simulator", "")
)

// About declares what the package gives, for the analyzers that use it.
func About() analyzer.About {
	return analyzer.About{Findings: []analyzer.Finding{newestOutput, Simulator}}
}

// Each parses and describes the files of one format that Newest picks. One that is bad does not cost the others.
func Each[Parsed any](
	ctx context.Context, subject *analyzer.Subject, format string,
	parse func(io.Reader) (Parsed, error), describe func(Parsed, File) []analyzer.Result,
) ([]analyzer.Result, error) {
	results, err := analyzer.EachExecution(ctx, subject, func(e *analyzer.Execution) ([]analyzer.Result, error) {
		var own []analyzer.Result
		files, faults := Newest(e, format)
		for _, file := range files {
			parsed, err := analyzer.Parse(file.File, parse)
			faults = errors.Join(faults, err)
			if err == nil {
				own = append(own, lists.Map(describe(parsed, file), file.Result)...)
			}
		}
		return own, faults
	})
	return Distinguish(results), err
}

// Result makes a result one about this file, with labels that stay the same from run to run.
func (f File) Result(result analyzer.Result) analyzer.Result {
	result.Execution, result.Source = f.Execution, f.Path
	if !f.IsLoose() {
		result.Source = f.Execution.Source + "/" + f.Name
	}
	result.Label("case", f.Case)
	result.Label("rank", f.Rank)
	result.Label("dispatch", f.Dispatch)
	f.SayWhich(&result)
	return result
}

// SayWhich names the output folder that was picked from several: in the title,
// which even the short report shows, and with a note.
func (f File) SayWhich(result *analyzer.Result) {
	if !f.isPicked() {
		return
	}
	folders := map[string]bool{}
	for _, other := range inOutputFolders(f.Execution) {
		if other.Given == f.Given {
			folders[other.Folder] = true
		}
	}
	if len(folders) > 1 {
		result.Kind = filepath.Base(f.Folder)
		result.Title += ", from " + result.Kind
		result.Say(newestOutput.Sayf(
			"Read %s: of %s, the newest with this file for the case that ran last. Name a folder to read another.",
			result.Kind, units.Plural(len(folders), "output folder")))
	}
}

// Distinguish adds the label "input" to results about loose files whose labels
// would otherwise be equal, as when two folders of one case are named. It is the
// path from the folder that they all share.
func Distinguish(results []analyzer.Result) []analyzer.Result {
	identity := func(r analyzer.Result) string { return fmt.Sprint(r.Analyzer, r.Labels) }
	count, shared := map[string]int{}, ""
	for i, r := range results {
		count[identity(r)]++
		if i == 0 {
			shared, _ = filepath.Split(r.Source)
		}
		for !strings.HasPrefix(r.Source, shared) {
			shared, _ = filepath.Split(shared[:len(shared)-1])
		}
	}
	for i, r := range results {
		if r.Execution.Record == nil && count[identity(r)] > 1 {
			results[i].Label("input", r.Source[len(shared):])
		}
	}
	return results
}
