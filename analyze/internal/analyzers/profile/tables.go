package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

// heaviest gives the keys that have some weight, the heaviest first.
func heaviest[Key comparable](weights map[Key]int64, breakTie func(a, b Key) int) []Key {
	return heaviestBy(slices.Collect(maps.Keys(weights)), func(key Key) int64 { return weights[key] }, breakTie)
}

func heaviestBy[Item any](items []Item, weight func(Item) int64, breakTie func(a, b Item) int) []Item {
	sorted := lists.Filter(items, func(item Item) bool { return weight(item) > 0 })
	slices.SortFunc(sorted, func(a, b Item) int {
		if order := cmp.Compare(weight(b), weight(a)); order != 0 {
			return order
		}
		return breakTie(a, b)
	})
	return sorted
}

func largest[Key comparable](weights map[Key]int64) (most int64) {
	for _, weight := range weights {
		most = max(most, weight)
	}
	return most
}

func selfWeight(f *function) int64  { return f.self }
func totalWeight(f *function) int64 { return f.total.weight }
func byName(a, b *function) int     { return cmp.Compare(a.Name(), b.Name()) }

// weighed adds to a row a weight of the kind "self" or "inclusive".
func (s *summary) weighed(row report.Row, kind string, weight int64) report.Row {
	row[kind+"_share"], row[kind] = s.share(weight), weight
	if s.format.decimals > 0 {
		row[kind] = s.amount(weight)
	}
	return row
}

// table gives the weights of a declared table the event's unit.
func (s *summary) table(declared analyzer.Table, rows ...report.Row) report.Table {
	return declared.In(s.event.Unit).Of(rows...)
}

func (s *summary) functionTables() []report.Table {
	hasModule := func(f *function) bool { return f.modules != nil }
	hasModules := s.format.modules && slices.ContainsFunc(s.functions, hasModule)
	table := func(declared analyzer.Table, kind string, all []*function, weight func(*function) int64) report.Table {
		if hasModules {
			declared.Optional = nil
		}
		return analyzer.Fill(s.table(declared), all, s.options.Top, func(f *function) report.Row {
			row := report.Row{"function": f.Name()}
			if hasModules && hasModule(f) {
				row["module"] = strings.Join(f.modules, ", ")
			}
			return s.weighed(row, kind, weight(f))
		})
	}
	telling, common := s.splitCommon()
	inclusive := table(inclusiveTable, "inclusive", telling, totalWeight)
	if len(common) > 0 {
		inclusive.Title += fmt.Sprintf(" (without %d that start threads or are in nearly every stack)", len(common))
		inclusive.Unlisted = table(inclusiveTable, "inclusive", common, totalWeight).Rows
	}
	inclusive.Detail = !slices.ContainsFunc(s.functions, func(f *function) bool { return f.total.weight != f.self })
	return []report.Table{table(selfTable, "self", s.hottest, selfWeight), inclusive}
}

// scaffolding names what starts a program or a thread in C, C++, Go and Rust. A * stands for any text.
const scaffolding = `_start _dl_start_user __libc_start_* libc_start_main_stage2 start_thread
	clone clone3 _clone __clone __clone3 __GI___clone* execute_native_thread_routine gomp_thread_start
	std::thread::_State_impl<* runtime.goexit runtime.goexit.abi0 runtime.main runtime.mstart* runtime.rt0_go*
	std::rt::lang_start* std::sys*::__rust_begin_short_backtrace* std::sys*::thread_start`

// splitCommon sets apart scaffolding, the functions that every whole stack shares, and those that only pass on nearly
// all the weight. They would head the list and say nothing. A profile of one stack has no others, and keeps them.
func (s *summary) splitCommon() (telling, common []*function) {
	whole := s.weight - s.graph.truncated()
	patterns := strings.Fields(scaffolding)
	for _, f := range s.functions {
		matches := func(pattern string) bool { return analyzer.Matches(pattern, f.Function) }
		inAll := whole > 0 && f.total.weight-f.truncated >= whole
		starts := s.share(f.self) < worthTelling && slices.ContainsFunc(patterns, matches)
		if inAll || starts || f.self == 0 && stats.Share(f.total.weight, whole) > 100-worthTelling {
			common = append(common, f)
		} else {
			telling = append(telling, f)
		}
	}
	if len(telling) == 0 {
		return common, nil
	}
	return telling, common
}

// breakdowns gives the tables of modules, commands and threads, as far as the format has them.
func (s *summary) breakdowns() []report.Table {
	if !s.format.modules {
		return nil
	}
	modules := map[string]int64{}
	for _, b := range s.bodies {
		modules[b.module.String()] += b.weight
	}
	byModule := s.breakdown(moduleTable, "self", modules)
	threads := s.byTask()
	if len(threads) == 0 {
		return []report.Table{byModule}
	}

	byID := func(a, b observed.Task) int { return cmp.Or(a.TID-b.TID, a.PID-b.PID, cmp.Compare(a.Name, b.Name)) }
	byThread, commands := s.table(threadTable), map[string]int64{}
	for _, thread := range heaviest(threads, byID) {
		commands[thread.Name] += threads[thread]
		row := report.Row{"thread": thread.Name, "tid": strconv.Itoa(thread.TID)}
		if hasPID(thread) {
			row["pid"] = strconv.Itoa(thread.PID)
		}
		byThread.Rows = append(byThread.Rows, s.weighed(row, "self", threads[thread]))
	}
	byCommand := s.breakdown(commandTable, "self", commands)
	// The commands already show threads that have names of their own.
	byThread.Detail = !byCommand.Detail || s.share(largest(threads)) > 90
	return []report.Table{byModule, byCommand, byThread}
}

// hasPID is false for a thread of perf script, which prints no process unless asked.
func hasPID(task observed.Task) bool { return task.PID != 0 || task.TID == 0 }

// breakdown ranks weights by the table's key.
func (s *summary) breakdown(declared analyzer.Table, kind string, weights map[string]int64) report.Table {
	table := s.table(declared)
	for _, name := range heaviest(weights, strings.Compare) {
		table.Rows = append(table.Rows, s.weighed(report.Row{declared.Key[0]: name}, kind, weights[name]))
	}
	// One row says little, and neither do more that round to nothing.
	table.Detail = len(table.Rows) < 2 || s.share(largest(weights)) > 100-worthTelling
	return table
}
