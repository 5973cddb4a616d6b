package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/runtimes"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

var (
	importMetric = analyzer.Share("import_share",
		"The share of the profile in Python's imports, with the code that they run.")
	collectionMetric = analyzer.Share("garbage_collection_share",
		"The share of the profile in Python's garbage collector.")
	unreadMetric = analyzer.Metric{
		Name: "unread_stack_share", Unit: report.Percent, Overhead: true,
		Meaning: "The share of the profile whose Python frames were read too late, or changed while they were read.",
	}

	nativeTable = analyzer.Listing("native_calls", "Native code, by the line that called it",
		column.Text("line"), column.Text("function"), column.Share("self_share"), weightColumn("self"),
		column.Text("module")).By("line", "function")
	importTable = weightTable("imports", "Imports, with what they import", "module", "inclusive")

	slowImports = analyzer.Advice("slow_imports", importTable,
		"import a module in the function that needs it, or start fewer interpreters")
	stacksUnread      = analyzer.Note("stacks_unread", "profile on a quieter host, or at a lower rate")
	interpreterUnread = analyzer.Warning("interpreter_unread", "")
)

// muchImporting is the share, in percent, from which imports are worth advice.
const muchImporting = 10

// manyUnread is the share, in percent, from which unread stacks distort the others' shares.
const manyUnread = 10

// interpretedTally adds up the stacks that have an interpreter's frames.
type interpretedTally struct {
	lines   map[*stacks.Interned]*interpretedLine
	natives map[nativeCall]int64
	imports map[string]int64 // by the outermost module that was being imported
}

// interpretedLine is a frame. Its self weight holds that of the native code that it calls.
type interpretedLine struct {
	*stacks.Interned
	self   int64
	total  onceAStack
	called map[string]int64 // the part of self in native code, by module
}

// nativeCall is a line, the native function that ran below it, and that function's module.
type nativeCall [3]string

func newInterpretedTally() interpretedTally {
	return interpretedTally{
		lines: map[*stacks.Interned]*interpretedLine{}, natives: map[nativeCall]int64{}, imports: map[string]int64{},
	}
}

func (t *interpretedTally) add(stack []*stacks.Interned, number, weight int64) {
	var innermost *interpretedLine
	var called []*stacks.Interned
	for i, frame := range stack {
		if !frame.Kind.OfInterpreter() {
			continue
		}
		if t.lines[frame] == nil {
			t.lines[frame] = &interpretedLine{Interned: frame, called: map[string]int64{}}
		}
		innermost, called = t.lines[frame], stack[i+1:]
		if innermost.total.add(number, weight) && frame.Kind == stacks.Importing {
			t.imports[importedIn(called)] += weight
		}
	}
	if innermost == nil {
		return
	}
	innermost.self += weight
	if native := runningIn(called); native != nil {
		t.natives[nativeCall{innermost.place(), native.Name(), native.Module.String()}] += weight
		innermost.called[native.Module.String()] += weight
	}
}

// importedIn takes the frames after an import's own.
func importedIn(called []*stacks.Interned) string {
	for _, frame := range called {
		if frame.Kind == stacks.Interpreted && strings.HasPrefix(frame.Function, "<module>") {
			return frame.Module.Name
		}
	}
	return "[finding and loading]"
}

// runningIn gives the innermost function. A stripped library has names only where it is entered.
func runningIn(called []*stacks.Interned) (running *stacks.Interned) {
	for _, frame := range called {
		hidden := frame.LacksName() && running != nil && running.Module == frame.Module
		if frame.Kind != stacks.Inlined && frame.Kind != stacks.Truncated && !hidden {
			running = frame
		}
	}
	return running
}

func (l *interpretedLine) place() string {
	if l.Line == 0 {
		return l.Function
	}
	return fmt.Sprintf("%s:%d", l.Module.Name, l.Line)
}

// weightOf gives that of the stacks that hold a frame of a kind. A stream has one such frame for each kind.
func (t *interpretedTally) weightOf(kind stacks.Kind) (weight int64) {
	for _, line := range t.lines {
		if line.Kind == kind {
			weight += line.total.weight
		}
	}
	return weight
}

// interpretedLines gives those of one function, or with nil of all, the heaviest first.
func (s *summary) interpretedLines(of *function, weight func(*interpretedLine) int64) []*interpretedLine {
	lines := lists.Filter(slices.Collect(maps.Values(s.interpreted.lines)), func(l *interpretedLine) bool {
		return l.Line != 0 && (of == nil || s.seen[l.ID].function == of)
	})
	return heaviestBy(lines, weight, func(a, b *interpretedLine) int { return cmp.Compare(a.ID, b.ID) })
}

// joinLines adds up the self weights of functions that share a line, as a comprehension or a lambda does.
func joinLines(lines []*interpretedLine) (joined []*interpretedLine) {
	for _, sharing := range lists.GroupBy(lines, (*interpretedLine).place) {
		sum := &interpretedLine{Interned: sharing[0].Interned}
		for _, line := range sharing {
			sum.self += line.self
		}
		joined = append(joined, sum)
	}
	slices.SortStableFunc(joined, func(a, b *interpretedLine) int { return cmp.Compare(b.self, a.self) })
	return joined
}

func selfOfLine(l *interpretedLine) int64  { return l.self }
func totalOfLine(l *interpretedLine) int64 { return l.total.weight }

// interpretedHotLines lists the lines of the whole program, unless a function was asked for.
func (s *summary) interpretedHotLines() report.Table {
	f := s.focus
	title, lines := "Hottest lines", joinLines(s.interpretedLines(nil, selfOfLine))
	if f.asked {
		title, lines = "Hottest lines of "+f.Function, s.interpretedLines(f.function, totalOfLine)
	}
	var rows []report.Row
	for _, line := range lines {
		row := s.weighed(report.Row{"line": line.place(), "file": line.File}, "self", line.self)
		if f.asked {
			s.weighed(row, "inclusive", line.total.weight)
		}
		if text, found := line.Module.Source[line.Line]; found {
			row["source"] = strings.TrimSpace(text)
		}
		rows = append(rows, row)
	}
	table := s.table(hotLineTable, rows...)
	table.Title, table.Detail = title, s.isRough()
	return table
}

// interpretedEvidence says where in a function its weight lies.
func (s *summary) interpretedEvidence(f *function) (evidence []string) {
	lines := s.interpretedLines(f, selfOfLine)
	if len(lines) == 0 {
		return nil
	}
	top := lines[0]
	evidence = append(evidence, s.percent(top.self)+" at "+top.place())
	if names := heaviest(top.called, strings.Compare); len(names) > 0 && top.called[names[0]] > top.self/2 {
		share := stats.Share(top.called[names[0]], top.self)
		evidence[0] += fmt.Sprintf(", %s of that in %s", units.Percent(share), names[0])
	}
	if unread := s.interpreted.weightOf(stacks.Unread); s.share(unread) >= manyUnread {
		share := stats.Share(f.self, s.weight-unread)
		evidence = append(evidence, fmt.Sprintf("it has %s of the stacks that were read", units.Percent(share)))
	}
	return evidence
}

func (s *summary) nativeCalls() report.Table {
	weights, table := s.interpreted.natives, s.table(nativeTable)
	inOrder := func(a, b nativeCall) int { return slices.Compare(a[:], b[:]) }
	for _, call := range heaviest(weights, inOrder) {
		row := report.Row{"line": call[0], "function": call[1], "module": call[2]}
		table.Rows = append(table.Rows, s.weighed(row, "self", weights[call]))
	}
	table.Detail = s.share(largest(weights)) < standIn
	return table
}

func (s *summary) imports() report.Table {
	table := s.breakdown(importTable, "inclusive", s.interpreted.imports)
	table.Detail = s.share(s.interpreted.weightOf(stacks.Importing)) < muchImporting
	return table
}

// addInterpreters adds the figures of the interpreters that were read, and names those that were not.
func (s *summary) addInterpreters(result *analyzer.Result, builds []runtimes.Build) {
	for _, build := range builds {
		if build.Problem != "" {
			finding := interpreterUnread.Sayf("%s keeps its native frames, as %s.", build.Name, build.Problem)
			finding.Evidence, finding.Next = build.Path, build.Remedy
			result.Say(finding)
		}
	}
	if !s.graph.interpreted {
		return
	}
	shareOf := func(kind stacks.Kind) float64 { return s.share(s.interpreted.weightOf(kind)) }
	importing, unread := shareOf(stacks.Importing), shareOf(stacks.Unread)
	result.Metrics = append(result.Metrics,
		importMetric.Of(importing), collectionMetric.Of(shareOf(stacks.Collecting)), unreadMetric.Of(unread))
	if importing >= muchImporting && !s.isRough() {
		finding := slowImports.Sayf("Imports take %s of %s.", units.Percent(importing), s.whole())
		module := heaviest(s.interpreted.imports, strings.Compare)[0]
		finding.Evidence = s.percent(s.interpreted.imports[module]) + " in " + module
		result.Say(finding)
	}
	if unread >= worthTelling && !s.isRough() {
		finding := stacksUnread.Sayf("The Python frames of %s of the profile were read late or torn, "+
			"and are left out. So the shares of Python's functions are too low.", units.Percent(unread))
		if unread >= manyUnread {
			finding.Level = report.Warning
		}
		result.Say(finding)
	}
}
