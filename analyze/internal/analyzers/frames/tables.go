package frames

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

// perFrame says whether times are given per frame. Other traces hold much that
// lies outside their frames.
func (v *traceView) perFrame() bool {
	return v.AnyPS5 && (len(v.Frames) > 0 || v.Line != nil)
}

// tables gives those that do not depend on the causes of slow frames.
func (v *traceView) tables() []report.Table {
	working := lists.Filter(v.Totals, func(total digest.Total) bool { return total.Kind != digest.Idle })
	bySelf := v.ranked(timeByNameTable, working, selfTime)
	inclusive := v.ranked(largestSlicesTable, slices.Clone(v.Totals), inclusiveTime)
	longest := v.longest(longestSlicesTable, digest.AnySlice)
	if !v.AnyPS5 {
		async := v.ranked(asyncOperationsTable, v.AsyncTotals(), inclusiveTime)
		inclusive.Detail, async.Detail = true, len(v.Threads) > 0
		return []report.Table{bySelf, v.threads(), longest, inclusive, async}
	}
	bySelf.Detail, longest.Detail = true, true
	batches, parts := v.largestBatches()
	tables := []report.Table{
		v.workerThreads(), inclusive, v.longest(longestWaitsTable, digest.Wait.Outermost), batches, parts,
		bySelf, longest, v.longest(longestIdleWaitsTable, digest.Idle.Outermost),
	}
	if v.Line != nil {
		tables = append(tables, recording(v.Line), summaryFields(v.Line))
	}
	return tables
}

// fill is analyzer.Fill with only those columns and cells that apply to a trace. A table may
// have two columns for one thing: for a frame's number, for a note, and for a time or that per frame.
func fill[Item any](v *traceView, table analyzer.Table, items []Item, top int, row func(Item) report.Row) report.Table {
	applies := map[string]bool{
		"present": v.HasPresents(), "frame": !v.HasPresents(), "batch": v.AnyPS5, "detail": !v.AnyPS5,
	}
	for _, column := range table.Columns {
		if total, isPerFrame := strings.CutSuffix(column.Name, "_per_frame"); isPerFrame {
			applies[column.Name], applies[total] = v.perFrame(), !v.perFrame()
		}
	}
	table.Columns = lists.Filter(table.Columns, func(column report.Column) bool {
		does, isListed := applies[column.Name]
		return does || !isListed
	})
	return analyzer.Fill(table.Of(), items, top, func(item Item) report.Row { return table.Pick(row(item)) })
}

// ranked gives the first rows of some totals, by their time or else by that per frame.
func (v *traceView) ranked(
	table analyzer.Table, totals []digest.Total, time func(digest.Total) (total int64, perFrame float64),
) report.Table {
	slices.SortStableFunc(totals, func(a, b digest.Total) int {
		totalA, perFrameA := time(a)
		totalB, perFrameB := time(b)
		if v.perFrame() {
			return cmp.Compare(perFrameB, perFrameA)
		}
		return cmp.Compare(totalB, totalA)
	})
	return fill(v, table, totals, v.Top, func(total digest.Total) report.Row {
		return report.Row{
			"name": total.Name, "count": total.Count, "max": total.Longest,
			"inclusive": total.Inclusive, "inclusive_per_frame": total.InclusivePerFrame, "in_flight": total.Inclusive,
			"self": total.Self, "self_per_frame": total.SelfPerFrame, "total": total.Self,
		}
	})
}

func inclusiveTime(total digest.Total) (int64, float64) {
	return total.Inclusive, total.InclusivePerFrame
}
func selfTime(total digest.Total) (int64, float64) { return total.Self, total.SelfPerFrame }

// threadRows gives a function that makes the rows of threads. It tells those of one
// name apart by a number that, unlike a tid, is the same in the next run.
func (v *traceView) threadRows() func(*digest.Thread) report.Row {
	seen := map[[2]string]int{}
	return func(thread *digest.Thread) report.Row {
		key := [2]string{thread.Process, thread.Role()}
		seen[key]++
		row := report.Row{
			"thread": thread.Name, "process": thread.Process, "pid": thread.PID, "tid": thread.TID,
			"role": thread.Role(), "nth": seen[key], "slices": len(thread.Slices),
		}
		if thread.Covered < v.Duration() {
			row["recorded_share"] = stats.Share(thread.Covered, v.Duration())
		}
		frames := 1.0
		if v.perFrame() {
			frames = thread.Frames
		}
		if v.AnyPS5 && (thread.Covered == 0 || frames == 0) {
			return row
		}
		row["busy_share"], row["wait_share"] = thread.Percent(thread.Busy), thread.Percent(thread.Wait)
		for name, time := range map[string]int64{
			"busy": thread.Busy, "wait": thread.Wait, "untraced": thread.Untraced(), "folded": thread.Folded,
		} {
			row[name], row[name+"_per_frame"] = time, float64(time)/frames
		}
		for i, part := range thread.Largest {
			rank := []string{"largest", "second"}[i]
			row[rank], row[rank+"_busy"] = part.Name, float64(part.Time)/frames
		}
		return row
	}
}

// workerThreads is the table of threads for AnyPS5.
func (v *traceView) workerThreads() report.Table {
	table := fill(v, workerThreadsTable, v.Threads, mostRows, v.threadRows())
	table.Whole = len(v.Threads) <= mostWhole
	if v.perFrame() {
		table.Title += ", with time per frame"
	}
	return table
}

// threads is the table of threads for other traces.
func (v *traceView) threads() report.Table {
	ranked := slices.Clone(v.Threads)
	slices.SortStableFunc(ranked, func(a, b *digest.Thread) int { return cmp.Compare(b.Busy, a.Busy) })
	return fill(v, threadsTable, ranked, v.Top, v.threadRows())
}

func (v *traceView) sliceRow(slice digest.Slice) report.Row {
	row := report.Row{
		"name": v.Names[slice.Name], "thread": slice.Thread.Name, "start": slice.Start - v.Start,
		"time": slice.Duration(), "inclusive": slice.Duration(), "self": slice.Self,
	}
	if frame, ok := v.FrameAt(slice.Start); ok {
		row[v.frameWord()] = frame.Number
	}
	if slice.Tag != 0 {
		row["batch"], row["detail"] = v.Notes[slice.Tag], v.Notes[slice.Tag]
	}
	return row
}

// longest gives the longest of the slices that are wanted.
func (v *traceView) longest(declared analyzer.Table, wanted func(*digest.Thread, int) bool) report.Table {
	found, all := digest.Longest(v.Threads, min(v.rows(), mostRows), wanted)
	table := fill(v, declared, found, 0, v.sliceRow)
	table.Omitted = all - len(found)
	return table
}

func (v *traceView) eventsByPhase() report.Table {
	table := eventsByPhaseTable.Of()
	for phase, events := range v.Phases {
		name := string(rune(phase))
		if phase == 0 {
			name = "none"
		}
		if events > 0 {
			table.Rows = append(table.Rows, report.Row{"phase": name, "events": events})
		}
	}
	return table
}
