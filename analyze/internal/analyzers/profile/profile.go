// Package profile explains sampled stacks.
//
// Every format is read as a stream of observed.Sample, and from there takes one
// path. So a profile gets the same tables and findings in any format, as far as
// that holds the facts. Each event has a section of its own: samples of
// different events are never added together.
package profile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/units"
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer {
	return []analyzer.Analyzer{recordings{}, pprofFiles{}, collapsedFiles{}, traceFiles{}}
}

// format says what a format holds beyond names and weights.
type format struct {
	modules bool
	// lines says that a frame without a line is of code that has no line information.
	lines bool
	// calls says that the frames of callers have lines too.
	calls bool
	// code says that samples lead to the binaries. Functions of one name can then
	// be told apart and disassembled, and --symbols can supply missing names.
	code bool
	// decimals says that a weight of 1 stands for 10^-decimals, where the format has fractions.
	decimals int
}

const (
	// fewSamples is the count below which a share of a half is uncertain by more than 10 points.
	fewSamples = 100
	// worthTelling is the share, in percent, from which a flaw in a profile becomes a finding.
	worthTelling = 1
)

// summary is the finished tally of one event.
type summary struct {
	*tally
	event  observed.Event
	taken  int64               // the number of samples, or 0 where the format does not tell
	during *observed.Selection // nil if the samples are those of all the time
	focus  focus
	// functions are all that weigh something, by their total weight, and hottest those with self weight, by that.
	functions, hottest []*function
	top                *function // the hottest that is known, or nil
}

func (t *tally) summarize(event observed.Event, taken int64) *summary {
	s := &summary{tally: t, event: event, taken: taken}
	s.functions = heaviestBy(t.graph.functions, totalWeight, byName)
	if t.format.code {
		renameNamesakes(s.functions)
	}
	s.hottest = heaviestBy(s.functions, selfWeight, byName)
	s.top, _ = lists.Find(s.hottest, func(f *function) bool { return f.Kind != stacks.Unread })
	s.focus = s.chooseFocus()
	return s
}

// amount is a weight in the unit of the event.
func (s *summary) amount(weight int64) float64 {
	return float64(weight) / math.Pow10(s.format.decimals)
}

// percent words a weight's share of the profile.
func (s *summary) percent(weight int64) string { return units.Percent(s.share(weight)) }

// isRough reports whether the samples are known to be too few to name the hottest function.
func (s *summary) isRough() bool { return s.taken > 0 && s.taken < fewSamples }

// result gives all that is the same for every format.
func (s *summary) result() (result analyzer.Result) {
	functions := slices.Concat(s.functionTables(), s.callTables())
	breakdowns := s.breakdowns()
	hasName := func(f *function) bool { return f.Function != "" }
	if s.format.modules && !slices.ContainsFunc(s.functions, hasName) && !s.focus.asked {
		// The functions are the modules over again.
		for i := range functions {
			functions[i].Detail = true
		}
		breakdowns[0].Detail = false
	}

	result.Tables = functions
	var code *listing
	if s.focus.function != nil && s.focus.Kind.OfInterpreter() {
		result.Show(s.interpretedHotLines())
	} else {
		code = s.annotate()
	}
	result.Show(s.nativeCalls(), s.imports())
	result.Tables = append(result.Tables, breakdowns...)
	result.Findings = slices.Concat(s.answer(code), s.focus.missing, s.caveats())
	if code != nil {
		code.addTo(&result)
	}
	if s.tree != nil {
		result.Draw(s.flameGraph())
	}
	result.Facts.Profile = s.facts()
	return result
}

func (s *summary) flameGraph() chart.Flame {
	s.tree.Type, s.tree.Unit, s.tree.Samples = s.event.Name, s.event.Unit, s.taken
	if s.format.decimals > 0 {
		s.tree.Type += fmt.Sprintf(" × %.0f", math.Pow10(s.format.decimals))
	}
	for _, seen := range s.seen {
		if seen.function != nil {
			s.tree.Rename(seen.inTree, seen.function.Function)
		}
	}
	flame := chart.Flame{
		Caption: chart.Caption{Title: "Flame graph"}, Profile: s.tree,
		Course: s.course, Tables: []string{selfTable.Name, inclusiveTable.Name},
	}
	if s.event.OfTime {
		flame.Measure = chart.CPUTime
	}
	if s.options.Export == "" {
		flame.Origins = s.origins()
	}
	return flame
}

func (s *summary) facts() *facts.Profile {
	known := &facts.Profile{
		Samples: cmp.Or(s.taken, s.weight), OfTime: s.event.OfTime, UserOnly: s.event.UserOnly,
		Table: selfTable.Name,
	}
	processes := map[int]bool{}
	for task := range s.byTask() {
		if hasPID(task) {
			processes[task.PID] = true
		}
	}
	if len(processes) > 0 {
		known.Processes = facts.Known(float64(len(processes)))
	}
	for _, f := range s.hottest {
		if f.Kind == stacks.Interpreted { // the rules know native functions by name, and a script may have its own free
			continue
		}
		fact := facts.Function{Name: f.Name(), Share: s.share(f.self), Kernel: f.Kind == stacks.Kernel}
		if f == s.focus.function && s.focus.chiefCaller != nil {
			fact.Caller = s.focus.chiefCaller.Name()
		}
		known.Functions = append(known.Functions, fact)
	}
	return known
}
