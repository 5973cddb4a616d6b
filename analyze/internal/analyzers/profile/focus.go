package profile

import (
	"fmt"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/suggest"
)

// focus is the function that a report looks at closely: the one asked for, or else the hottest.
type focus struct {
	*function // nil if there is none
	asked     bool
	missing   []report.Finding // says so, if it was asked for
	neighbours
	// chiefCaller has caused the most of the function's self weight. It may be nil.
	chiefCaller *function
}

func (s *summary) chooseFocus() focus {
	wanted, asked := s.options.Flags[analyzer.FunctionFlag.Name]
	f := focus{function: s.top, asked: asked}
	if asked {
		f.function, f.missing = s.find(wanted)
	}
	if f.function == nil {
		return f
	}
	f.neighbours = s.graph.neighbours(f.function)
	if callers := heaviest(f.selfByCaller, byName); len(callers) > 0 {
		f.chiefCaller = callers[0]
	}
	return f
}

// find takes the function of that very name, or else the heaviest that holds it.
func (s *summary) find(wanted string) (*function, []report.Finding) {
	for _, matches := range []func(*function) bool{
		func(f *function) bool { return f.Name() == wanted },
		func(f *function) bool { return f.Function == wanted },
		func(f *function) bool { // one of several namesakes
			return strings.HasPrefix(f.Function, wanted+" [") || strings.HasPrefix(f.Function, wanted+"(")
		},
		func(f *function) bool { return strings.Contains(f.Name(), wanted) },
	} {
		if f, found := lists.Find(s.functions, matches); found {
			return f, nil
		}
	}
	missing := functionNotSampled.Sayf("No sample has a function named %q.", wanted)
	if nearest, ok := suggest.Nearest(wanted, lists.Map(s.functions, (*function).Name)); ok {
		missing.Next = fmt.Sprintf("did you mean %q?", nearest)
	}
	return nil, []report.Finding{missing}
}

// callTables gives the callers and callees of the function in focus.
func (s *summary) callTables() []report.Table {
	f := s.focus
	if f.function == nil {
		return nil
	}
	table := func(declared analyzer.Table, title string, weights map[*function]int64) report.Table {
		table := s.table(declared)
		table.Title = title
		for _, other := range heaviest(weights, byName) {
			row := report.Row{
				declared.Columns[0].Name: other.Name(),
				"function":               f.Name(), "function_share": stats.Share(weights[other], f.total.weight),
			}
			table.Rows = append(table.Rows, s.weighed(row, "inclusive", weights[other]))
		}
		return table
	}
	callees := table(calleeTable, "What "+f.Name()+" calls", f.callees)
	callees.Detail = !f.asked
	return analyzer.WithRows(table(callerTable, "Who calls "+f.Name(), f.callers), callees)
}
