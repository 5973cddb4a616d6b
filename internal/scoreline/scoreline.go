// Package scoreline is the line that a built-in workload prints for a result.
//
// One line serves people and the analyzer alike, so a workload needs no second
// channel, and a saved terminal log can be analyzed like a run:
//
//	mmm-tiled size=512: 7.912 GFLOP/s; 30 iterations in 1.017833s; result checked
package scoreline

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Ending closes every line. Only a result that passed its check is printed.
const Ending = "; result checked"

// Score is one result.
type Score struct {
	Workload   string
	Settings   []Setting
	Value      float64
	Unit       string
	Iterations int64
	Elapsed    time.Duration // of the timed region alone
}

// Setting is a condition of a result, such as its size. It holds no space.
type Setting struct{ Name, Value string }

// Setting returns the value of a setting, or "".
func (s Score) Setting(name string) string {
	for _, setting := range s.Settings {
		if setting.Name == name {
			return setting.Value
		}
	}
	return ""
}

func (s Score) String() string {
	var line strings.Builder
	line.WriteString(s.Workload)
	for _, setting := range s.Settings {
		fmt.Fprintf(&line, " %s=%s", setting.Name, setting.Value)
	}
	noun := "iterations"
	if s.Iterations == 1 {
		noun = "iteration"
	}
	fmt.Fprintf(&line, ": %s %s; %d %s in %v%s", fourDigits(s.Value), s.Unit, s.Iterations, noun, s.Elapsed, Ending)
	return line.String()
}

// fourDigits keeps at least four significant digits, without an exponent.
func fourDigits(value float64) string {
	decimals := 0
	if value > 0 {
		decimals = max(0, 3-int(math.Floor(math.Log10(value))))
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

var pattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z][a-z0-9-]*)((?: [a-z]+=[\w.]+)*): ([0-9.]+) ([^\s;]+); ([0-9]+) iterations? in ([^\s;]+)` + Ending + `$`)
})

// Parse reads a line, and reports whether it is a score.
func Parse(line string) (Score, bool) {
	line = strings.TrimSpace(line)
	if !strings.HasSuffix(line, Ending) {
		return Score{}, false
	}
	match := pattern().FindStringSubmatch(line)
	if match == nil {
		return Score{}, false
	}
	value, badValue := strconv.ParseFloat(match[3], 64)
	iterations, badCount := strconv.ParseInt(match[5], 10, 64)
	elapsed, badTime := time.ParseDuration(match[6])
	if badValue != nil || badCount != nil || badTime != nil || elapsed < 0 {
		return Score{}, false
	}
	score := Score{Workload: match[1], Value: value, Unit: match[4], Iterations: iterations, Elapsed: elapsed}
	for field := range strings.FieldsSeq(match[2]) {
		name, value, _ := strings.Cut(field, "=")
		score.Settings = append(score.Settings, Setting{name, value})
	}
	return score, true
}
