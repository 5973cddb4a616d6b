package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// notNumber matches what Google Benchmark writes for 0/0, which is not JSON.
var notNumber = lazyregexp.New(`(?m)": -?(NaN|Infinity|nan|inf)(,?)\s*$`)

// document reads the JSON of Google Benchmark or hyperfine. Other programs have
// a "context" and "results" too, so it looks for keys that only these two write.
func (c *content) document(text []byte, line int) error {
	has := func(key string) bool { return bytes.Contains(text, []byte(`"`+key+`"`)) }
	google := has("mhz_per_cpu") || has("benchmarks") && has("time_unit")
	hyperfine := has("command") && has("mean") && has("stddev")
	if !google && !hyperfine {
		return nil
	}
	c.certain = true
	c.documents++
	var document struct {
		Benchmarks []googleRun
		Results    []hyperfineResult
	}
	if err := json.Unmarshal(notNumber().ReplaceAll(text, []byte(`": null$2`)), &document); err != nil {
		return fmt.Errorf("the benchmark's JSON from line %d on is cut short or damaged: %w", line, err)
	}
	before := len(c.figures)
	c.google(document.Benchmarks)
	seen := map[string]int{}
	for _, result := range document.Results {
		c.hyperfine(numbered(result.name(), seen), result)
	}
	setRun(c.figures[before:], c.documents)
	if len(c.figures) == before && len(c.failures) == 0 {
		return fmt.Errorf("the benchmark's JSON from line %d on holds no result", line)
	}
	return nil
}

func setRun(figures []figure, run int) {
	for i := range figures {
		figures[i].run = run
	}
}

type googleRun map[string]any

func (r googleRun) text(key string) string {
	text, _ := r[key].(string)
	return text
}

// google prefers repetitions, and takes the median or else the mean where only aggregates were kept.
func (c *content) google(runs []googleRun) {
	const unusable = 3
	nameOf := func(run googleRun) string { return cmp.Or(run.text("run_name"), run.text("name")) }
	rankOf := func(run googleRun) int {
		if rank := slices.Index([]string{"", "median", "mean"}, run.text("aggregate_name")); rank >= 0 {
			return rank
		}
		return unusable
	}
	best := map[string]int{}
	for _, run := range runs {
		if rank, seen := best[nameOf(run)]; !seen || rankOf(run) < rank {
			best[nameOf(run)] = rankOf(run)
		}
	}
	for _, run := range runs {
		switch name := nameOf(run); {
		case name == "" || rankOf(run) == unusable || rankOf(run) != best[name]:
		case run["error_occurred"] == true || run["skipped"] == true:
			c.fail(name + " gave no result: " + cmp.Or(run.text("error_message"), run.text("skip_message")))
		default:
			c.googleRun(name, run)
		}
	}
}

// googleBookkeeping are the numbers of a run that measure nothing.
var googleBookkeeping = []string{
	"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations",
	"real_time", "cpu_time",
}

// googleUnits are those of the counters that the library itself defines.
var googleUnits = map[string]string{
	"bytes_per_second": "B/s", "items_per_second": "/s",
	"max_bytes_used": "B", "total_allocated_bytes": "B", "net_heap_growth": "B",
}

func (c *content) googleRun(name string, run googleRun) {
	addTime := func(key, suffix string, detail bool) {
		value, isNumber := run[key].(float64)
		if isNumber && units.NanosecondsIn(run.text("time_unit")) > 0 {
			time := inUnit(name+suffix, value, run.text("time_unit"))
			time.detail = detail
			c.figures = append(c.figures, time)
		}
	}
	addTime("real_time", ".time", false)
	addTime("cpu_time", ".cpu_time", true)
	for _, key := range slices.Sorted(maps.Keys(run)) {
		value, isNumber := run[key].(float64)
		if !isNumber || slices.Contains(googleBookkeeping, key) {
			continue
		}
		counter := inUnit(name+"."+key, value, googleUnits[key])
		switch key {
		case "allocs_per_iter":
			counter.unit, counter.better = report.Count, report.Lower
		case "time":
			counter.name += "_counter"
		}
		c.figures = append(c.figures, counter)
	}
}

type hyperfineResult struct {
	Command            string
	Mean, User, System *float64  // seconds
	Times              []float64 // likewise
	Memory             []float64 `json:"memory_usage_byte"`
	ExitCodes          []*int    `json:"exit_codes"` // null after a signal
	Parameters         map[string]string
}

func (r hyperfineResult) name() string {
	name := r.Command
	// With --command-name, the results of a scan can share their name.
	for _, parameter := range slices.Sorted(maps.Keys(r.Parameters)) {
		if value := r.Parameters[parameter]; !strings.Contains(r.Command, value) {
			name += "/" + parameter + "=" + value
		}
	}
	return name
}

// hyperfine takes the mean, which is the figure that hyperfine itself shows.
func (c *content) hyperfine(name string, result hyperfineResult) {
	if result.Command == "" {
		return
	}
	if result.Mean == nil {
		c.fail(name + " has no mean in hyperfine's results.")
		return
	}
	if slices.ContainsFunc(result.ExitCodes, func(code *int) bool { return code == nil || *code != 0 }) {
		c.fail(name + " failed in some of hyperfine's runs, and its figures include those.")
	}
	time := inUnit(name+".time", *result.Mean, "s")
	time.command = name
	time.repetitions = lists.Map(result.Times, func(seconds float64) float64 { return seconds * 1e9 })
	c.figures = append(c.figures, time)
	addDetail := func(what string, seconds *float64) {
		if seconds != nil {
			cpuTime := inUnit(name+"."+what, *seconds, "s")
			cpuTime.detail = true
			c.figures = append(c.figures, cpuTime)
		}
	}
	addDetail("user_time", result.User)
	addDetail("system_time", result.System)
	for _, size := range result.Memory {
		c.figures = append(c.figures, inUnit(name+".memory", size, "B"))
	}
}
