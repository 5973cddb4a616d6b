package profile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/symbols"
)

// standIn is the least share, in percent, of a function that is shown in place
// of a hotter one whose code is not at hand, such as the kernel's.
const standIn = 5

// listing is a function with its samples by line and by instruction.
type listing struct {
	*body
	summary *summary
	self    map[symbols.Line]int64
	// totals has the weight of each line with what it calls. It is nil if that is not known, or nothing is called.
	totals map[symbols.Line]int64
	// hottest are the lines by their self weight, and costliest by their totals, if there are any.
	hottest, costliest []symbols.Line
	// caller lists the program's own function, where this one is a library's and has no source. It may be nil.
	caller *listing
	stale  string // a source file that is newer than the binary
}

// annotate looks into the function in focus, or for an inlined one into that which holds most of it. It may give nil.
func (s *summary) annotate() *listing {
	f := s.focus
	chosen := s.heaviestBody(func(b *body) int64 {
		if b.function == f.function {
			return b.weight
		}
		return b.inlined[f.function]
	})
	if chosen == nil && f.asked && f.function != nil && f.lines != nil {
		return s.list(emptyBody(f.function))
	}
	if s.format.code && !f.asked && (chosen == nil || !chosen.hasCode()) {
		chosen = s.heaviestBody(func(b *body) int64 {
			if s.share(b.weight) < standIn || !b.hasCode() {
				return 0
			}
			return b.weight
		})
	}
	if chosen == nil {
		return nil
	}
	l := s.list(chosen)
	if !f.asked && !l.hasSource() {
		l.caller = s.ownCaller(l.function)
	}
	return l
}

// emptyBody is that of a function that only calls others.
func emptyBody(f *function) *body { return &body{bodyKey: bodyKey{function: f}} }

// ownCaller lists the program's own function that has the most weight, with what it calls in libraries.
func (s *summary) ownCaller(library *function) *listing {
	own := heaviestBy(s.functions, func(f *function) int64 { return f.innermost }, byName)
	if len(own) == 0 || own[0] == library || s.share(own[0].innermost) < standIn {
		return nil
	}
	chosen := s.heaviestBody(func(b *body) int64 {
		if b.function != own[0] {
			return 0
		}
		return b.weight
	})
	return s.list(cmp.Or(chosen, emptyBody(own[0])))
}

func (l *listing) hasSource() bool {
	if l.code == nil || len(l.hottest) == 0 {
		return len(l.hottest) > 0
	}
	_, found, _ := l.code.Source(l.hottest[0])
	return found || !isSystems(l.module)
}

func (s *summary) list(chosen *body) *listing {
	l := &listing{body: chosen, summary: s, self: map[symbols.Line]int64{}}
	chosen.addLinesTo(l.self)
	l.hottest = heaviest(l.self, compareLines)
	l.costliest = l.hottest
	if f := chosen.function; s.format.calls && f.total.weight > f.self {
		l.totals = f.withCalls(l.self)
		l.costliest = heaviest(l.totals, compareLines)
	}
	return l
}

func (b *body) hasCode() bool { return b.code != nil && b.code.Code() != nil }

// heaviestBody chooses among the functions with names. It gives nil if none has any weight.
func (s *summary) heaviestBody(weigh func(*body) int64) (heaviest *body) {
	var most int64
	for _, b := range s.bodies {
		if weight := weigh(b); weight > most && b.function.Function != "" {
			heaviest, most = b, weight
		}
	}
	return heaviest
}

func compareLines(a, b symbols.Line) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Number, b.Number))
}

func shortLine(line symbols.Line) string {
	return fmt.Sprintf("%s:%d", path.Base(line.File), line.Number)
}

// addTo shows the lines and instructions, or says why it cannot.
func (l *listing) addTo(result *analyzer.Result) {
	s, name := l.summary, l.function.Function
	lined := cmp.Or(l.caller, l)
	for _, table := range append([]report.Table{lined.hotLines(), lined.source()}, l.disassembly()...) {
		table.Detail = table.Detail || s.isRough()
		result.Show(table)
	}
	switch {
	case s.isRough() && !s.focus.asked:
	case lined.stale != "":
		const message = "The source is newer than the binary, so the text shown may not be that of these lines."
		result.Say(sourceNewer.Of(message, lined.stale))
	case l.caller != nil:
	case l.code != nil && !l.hasCode() && (s.focus.asked || l.function.Kind != stacks.JIT):
		const message = "The code of %s is not at hand. A run keeps that of its hottest functions, outside the kernel."
		result.Say(noCode.Sayf(message, name))
	case s.format.lines && len(l.costliest) == 0 && l.module != nil &&
		l.function.Kind == stacks.Native && !l.function.LacksName():
		result.Say(noLines.Sayf("%s has no line information for %s.", l.module, name))
	}
}

// weighed leaves the figures out where there was no sample, so that the eye finds the others.
func (l *listing) weighed(row report.Row, kind string, weight int64) report.Row {
	if weight == 0 {
		return row
	}
	return l.summary.weighed(row, kind, weight)
}

func (l *listing) lineRow(line symbols.Line) report.Row {
	row := l.weighed(report.Row{"line": shortLine(line), "file": line.File}, "self", l.self[line])
	return l.weighed(row, "inclusive", l.totals[line])
}

// table titles it with the function's name.
func (l *listing) table(declared analyzer.Table, title string, rows []report.Row) report.Table {
	declared.Title = title + " of " + l.function.Function
	return l.summary.table(declared, rows...)
}

// text gives a line of the source, and notes if its file is stale.
func (l *listing) text(line symbols.Line) (string, bool) {
	code := l.code
	if code == nil {
		code = l.summary.codeNear(l.function)
	}
	if code == nil {
		return "", false
	}
	text, found, newer := code.Source(line)
	if found && newer {
		l.stale = cmp.Or(l.stale, line.File)
	}
	return strings.ReplaceAll(text, "\t", "    "), found
}

// codeNear leads to the source of a function that only calls others, by way of code that was sampled. It may be nil.
func (s *summary) codeNear(f *function) (code *symbols.Function) {
	for _, b := range s.bodies {
		if b.code != nil && (code == nil || b.module == f.Module) {
			code = b.code
		}
	}
	return code
}

func (l *listing) hotLines() report.Table {
	var rows []report.Row
	for _, line := range l.costliest {
		row := l.lineRow(line)
		if text, found := l.text(line); found {
			row["source"] = strings.TrimSpace(text)
		}
		rows = append(rows, row)
	}
	return l.table(hotLineTable, "Hottest lines", rows)
}

// source lists the sampled lines in their order, with those around them.
func (l *listing) source() report.Table {
	var rows []report.Row
	var shown []symbols.Line
	for _, line := range l.costliest {
		for step := -symbols.Context; step <= symbols.Context; step++ {
			shown = append(shown, symbols.Line{File: line.File, Number: line.Number + step})
		}
	}
	slices.SortFunc(shown, compareLines)
	for _, line := range slices.Compact(shown) {
		if text, found := l.text(line); found {
			row := l.lineRow(line)
			row["source"] = text
			rows = append(rows, row)
		}
	}
	return l.table(sourceTable, "Source", rows)
}
