package timetrace

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

func (e *explanation) addTables() {
	overview := !e.filter.drills()
	onTemplates, onHeaders := e.filter.template != nil, e.filter.header != nil
	onlyLinks := len(e.units) == 0
	ranked := func(declared analyzer.Table, brief bool) { e.add(e.entryTable(declared), brief) }
	e.add(unitTable(slowestFilesTable, e.units, e.top), overview)
	e.add(e.matchTable(matchedHeaderFilesTable, func(u *unit) tally { return u.matchedHeaders }), true)
	e.add(e.matchTable(matchedTemplateFilesTable, func(u *unit) tally { return u.matchedTemplates }), true)
	e.add(eventTable(eventTypesTable, e.compilerEvents, e.all.total), overview && e.filter.file != nil)

	ranked(templatesTable, overview || onTemplates)
	ranked(templatesBySelfTable, false)
	ranked(templatesByCountTable, false)
	e.add(e.filesBehind(templatesTable, templateFilesTable), false)
	ranked(templateSetsTable, overview || onTemplates)
	e.add(e.filesBehind(templateSetsTable, templateSetFilesTable), false)

	ranked(headersTable, overview || onHeaders)
	ranked(headersBySelfTable, false)
	e.add(e.chainTable(), onHeaders)

	ranked(functionsTable, onTemplates)
	ranked(functionSetsTable, false)
	if slices.ContainsFunc(e.units, isOnDevice) {
		sides := lists.Filter(e.units, func(u *unit) bool { return u.side() != "" })
		e.add(unitTable(gpuUnitsTable, sides, e.top), overview)
	}

	e.add(unitTable(linksTable, e.links, 0), overview)
	var allThreads int64
	for _, sum := range e.linkerEvents {
		allThreads += sum.time
	}
	e.add(eventTable(linkEventTypesTable, e.linkerEvents, allThreads), onlyLinks)
	ranked(linkFunctionsTable, onlyLinks)
	if e.steps != nil {
		e.add(e.steps.weightTable(e.top), onlyLinks)
		e.add(e.steps.pathTable(), onlyLinks)
	}

	ranked(pchCandidatesTable, false)
	ranked(externCandidatesTable, false)
	e.add(e.cutTable(), false)
}

// add shows a table if it has rows. Only brief ones are in the terminal's short report.
func (e *explanation) add(table report.Table, brief bool) {
	table.Detail = !brief
	e.Show(table)
}

// unitTable has those figures of each unit for which it has columns.
func unitTable(declared analyzer.Table, all []*unit, top int) report.Table {
	return analyzer.Fill(declared.Of(), all, top, func(u *unit) report.Row {
		return analyzer.Sparse(declared.Pick(report.Row{
			"file": u.name, "source": u.source, "side": u.side(), "target": u.target, "threads": u.threads,
			"time": u.total, "frontend": u.frontend, "backend": u.backend, "lto": u.lto,
			"headers": u.headers, "templates": u.templates, "template_share": percent(u.templates, u.total),
		}))
	})
}

// entryTable has those figures of a ranking's entries for which it has columns.
func (e *explanation) entryTable(declared analyzer.Table) report.Table {
	r := e.rankings[declared.Name]
	table := declared.Of()
	table.Omitted = len(r.entries) - len(r.first)
	return analyzer.Fill(table, r.first, 0, func(item *entry) report.Row {
		row := report.Row{
			declared.Key[0]: item.name, "inclusive": item.inclusive, "time": item.inclusive, "self": item.self,
			"mean": item.mean(), "max_saving": item.saving(), "count": item.count, "outermost_count": item.outermost,
			"direct_count": item.direct, "files": int64(item.files), "costliest_file": e.names[item.costliestFiles[0]],
		}
		if declared.Key[0] == symbolColumn.Name {
			row["function"] = demangled(item.name, true)
		}
		return declared.Pick(row)
	})
}

func (e *explanation) matchTable(declared analyzer.Table, matched func(*unit) tally) report.Table {
	paying := lists.Filter(e.units, func(u *unit) bool { return matched(u).count > 0 })
	slices.SortStableFunc(paying, func(a, b *unit) int { return cmp.Compare(matched(b).time, matched(a).time) })
	return analyzer.Fill(declared.Of(), paying, e.top, func(u *unit) report.Row {
		m := matched(u)
		return report.Row{"file": u.name, "time": m.time, "count": m.count, "file_share": percent(m.time, u.total)}
	})
}

func eventTable(declared analyzer.Table, sums tallies[string], total int64) report.Table {
	events := slices.SortedFunc(maps.Keys(sums), func(a, b string) int {
		return cmp.Or(cmp.Compare(sums[b].time, sums[a].time), cmp.Compare(a, b))
	})
	return analyzer.Fill(declared.Of(), events, 0, func(event string) report.Row {
		sum := sums[event]
		return report.Row{
			"event": validText([]byte(event)), "self": sum.time, "share": percent(sum.time, total), "count": sum.count,
		}
	})
}

// filesBehind gives the costliest files of each of the first entries of a table.
func (e *explanation) filesBehind(ranked, declared analyzer.Table) report.Table {
	var rows []report.Row
	for _, item := range e.askedOf(ranked) {
		for i, file := range item.costliestFiles[:min(item.files, filesKept)] {
			rows = append(rows, report.Row{ranked.Key[0]: item.name, "file": e.names[file], "time": item.costliest[i]})
		}
	}
	return declared.Of(rows...)
}
