// Package workloads holds small programs whose bottleneck is known, and a
// generator of C kernels.
//
// They are part of the binary, so a machine or a profiler can be checked with
// no compiler. Where the instruction matters it is written in assembly, and a
// result is only given once the workload's own answer has been verified.
package workloads

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/perfrig/perfrig/internal/scoreline"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// Workload describes a built-in workload.
type Workload struct {
	Name string
	// Iteration says what one iteration does.
	Iteration string
	// Bottleneck is what a profile of it should show.
	Bottleneck string
}

// Options change how a workload runs. The zero value runs it for about a second.
type Options struct {
	// Iterations fixes the work. Without it, the workload runs for Duration.
	Iterations int64
	Duration   time.Duration
	// Size is a matrix's side, or a working set such as 64MiB. Commas make a
	// list, and 4KiB..1MiB is a range with two sizes to each doubling.
	Size    string
	Threads int
}

// ErrWrongResult means that a workload ran, and did not compute its known answer.
var ErrWrongResult = errors.New("wrong result")

// List returns the built-in workloads, related ones together.
func List() []Workload {
	var list []Workload
	for _, entry := range catalog() {
		list = append(list, entry.Workload)
	}
	return list
}

// Run runs a workload, and writes a line for each result and the bottleneck
// that it should show.
func Run(ctx context.Context, out io.Writer, name string, options Options) error {
	steps, err := stepsOf(name)
	if err != nil {
		return err
	}
	setups, err := options.setups(name, steps)
	if err != nil {
		return err
	}
	if options.Duration == 0 {
		options.Duration = time.Second
	}
	options.Duration = max(1, options.Duration/time.Duration(len(slices.Concat(setups...))))
	for i, step := range steps {
		for _, setup := range setups[i] {
			if err := step.run(ctx, out, setup, options); err != nil {
				return fmt.Errorf("%s: %w", step.Name, err)
			}
		}
		if _, err := fmt.Fprintf(out, "  expected bottleneck: %s\n", step.Bottleneck); err != nil {
			return err
		}
	}
	return nil
}

// stepsOf finds the entries that a name runs.
func stepsOf(name string) ([]entry, error) {
	var steps []entry
	var names []string
	for _, entry := range catalog() {
		names = append(names, entry.Name)
		if entry.prepare != nil && (entry.Name == name || entry.group == name && name != "") {
			steps = append(steps, entry)
		}
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("no workload %q%s", name, suggest.Hint(name, names))
	}
	return steps, nil
}

func (e entry) run(ctx context.Context, out io.Writer, setup trial.Setup, options Options) error {
	if setup.Threads > runtime.GOMAXPROCS(0) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(setup.Threads))
	}
	ready, err := e.prepare(setup)
	if err != nil {
		return err
	}
	if ready.Close != nil {
		defer ready.Close()
	}
	iterations, elapsed, err := ready.Time(ctx, options.Iterations, options.Duration)
	if err != nil {
		return err
	}
	if err := ready.Check(iterations); err != nil {
		return fmt.Errorf("%w: %w", ErrWrongResult, err)
	}
	if elapsed == 0 {
		return errors.New("it ended within one tick of the clock; give it more iterations")
	}
	score := scoreline.Score{Workload: e.Name, Settings: e.settings(setup, ready), Unit: e.rate.unit, Iterations: iterations, Elapsed: elapsed}
	if ready.Percentiles == nil {
		score.Value = e.rate.of(ready.Work*float64(iterations), elapsed)
		_, err = fmt.Fprintln(out, score)
		return err
	}
	for _, point := range ready.Percentiles() {
		score.Settings = []scoreline.Setting{{Name: "percentile", Value: strconv.FormatFloat(point.Rank, 'f', -1, 64)}}
		score.Value = point.Value
		if _, err := fmt.Fprintln(out, score); err != nil {
			return err
		}
	}
	return nil
}

func (e entry) settings(setup trial.Setup, ready trial.Trial) []scoreline.Setting {
	var settings []scoreline.Setting
	if e.size != nil {
		settings = append(settings, scoreline.Setting{Name: "size", Value: e.size.format(setup.Size)})
	}
	if e.threads > 0 {
		settings = append(settings, scoreline.Setting{Name: "threads", Value: strconv.Itoa(setup.Threads)})
	}
	if ready.Code != "" {
		settings = append(settings, scoreline.Setting{Name: "code", Value: ready.Code})
	}
	return settings
}
