package entries

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

const scriptPrefix = "window.BENCHMARK_DATA"

// mostScriptMiB is above the 100 MB that GitHub allows a file.
const mostScriptMiB = 128

type bench struct {
	Name, Unit string
	Value      *float64
	Extra      any
}

// readScript reads data.js. Its dates can go backwards, so the entries keep the file's order and get none.
func readScript(text *bufio.Reader) (*File, error) {
	if _, err := text.ReadSlice('='); err != nil {
		return nil, fmt.Errorf("no = follows %s", scriptPrefix)
	}
	var data struct {
		Entries map[string][]struct {
			Commit  struct{ ID string }
			Tool    string
			Benches []bench
		}
	}
	limited := &io.LimitedReader{R: text, N: mostScriptMiB << 20}
	err := json.NewDecoder(limited).Decode(&data)
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("it is larger than %d MiB", mostScriptMiB)
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return nil, errors.New("it ends in the middle of its data")
	case err != nil:
		return nil, fmt.Errorf("what follows %s is not its JSON: %w", scriptPrefix, err)
	}
	file := &File{}
	for _, suite := range slices.Sorted(maps.Keys(data.Entries)) {
		for _, run := range data.Entries[suite] {
			entry := Entry{Commit: run.Commit.ID, Workload: suite, Figures: figuresOf(run.Benches, run.Tool)}
			file.Entries = append(file.Entries, entry)
		}
	}
	return file, nil
}

// figuresOf takes the median of benchmarks that were repeated, as by go test -count.
func figuresOf(benches []bench, tool string) []Figure {
	var figures []Figure
	values := map[string][]float64{}
	add := func(name string, value float64, unit string) {
		figure := inUnit(name, value, unit, tool)
		if !stats.Finite(figure.Value) {
			return
		}
		if values[name] == nil {
			figures = append(figures, figure)
		}
		values[name] = append(values[name], figure.Value)
	}
	procs := map[string]string{}
	for _, b := range benches {
		// Go's unit may go on with further metrics, which newer entries also repeat as "NAME - UNIT".
		unit, further, _ := strings.Cut(b.Unit, "\t")
		if b.Value == nil {
			continue
		}
		if _, count, has := strings.Cut(fmt.Sprint(b.Extra), " times\n"); has && tool == "go" {
			if first, seen := procs[b.Name]; !seen {
				procs[b.Name] = count
			} else if first != count {
				b.Name += " with " + count
			}
		}
		add(b.Name, *b.Value, unit)
		for pair := range slices.Chunk(strings.Fields(further), 2) {
			if value, err := strconv.ParseFloat(pair[0], 64); err == nil && len(pair) == 2 {
				add(b.Name+" - "+pair[1], value, pair[1])
			}
		}
	}
	for i := range figures {
		figures[i].Value = stats.Median(values[figures[i].Name])
	}
	return figures
}

// inUnit converts a time for each iteration, since some tools change its unit as a benchmark gets faster.
func inUnit(name string, value float64, unit, tool string) Figure {
	figure := Figure{Name: name, Value: value, Unit: strings.TrimSpace(unit), Better: lower}
	amount, per, _ := strings.Cut(figure.Unit, "/")
	isRate := units.NanosecondsIn(per) > 0
	switch {
	case units.NanosecondsIn(amount) > 0 && !isRate:
		figure.Value, figure.Unit = value*units.NanosecondsIn(amount), nanoseconds
	case (amount == "B" || amount == sizes) && !isRate:
		figure.Unit = sizes
	case isRate && tool != "customSmallerIsBetter", tool == "benchmarkjs", tool == "pytest":
		figure.Better = higher
	}
	if tool == "customBiggerIsBetter" {
		figure.Better = higher
	}
	return figure
}
