package profile

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// withCommon adds to an analyzer what the profile of any format can give.
func withCommon(about analyzer.About) analyzer.About {
	about.Flags = append(about.Flags, analyzer.FunctionFlag)
	about.Tables = append(about.Tables, selfTable, inclusiveTable, callerTable, calleeTable)
	about.Findings = append(about.Findings,
		hotFunction, functionNotSampled, stacksTruncated, fewSamplesTaken, unresolvedSymbols)
	return about
}

// weightColumn holds a weight in the unit of the event.
func weightColumn(name string) report.Column {
	return report.Column{Name: name, Unit: analyzer.InputUnit}
}

// weightColumns are those of a thing and its weight, which is of the kind "self" or "inclusive".
func weightColumns(thing, kind string, more ...report.Column) []report.Column {
	return append([]report.Column{column.Text(thing), column.Share(kind + "_share"), weightColumn(kind)}, more...)
}

var (
	selfTable = analyzer.Table{
		Name: "functions_by_self", Title: "Hottest functions, by themselves", Key: []string{"function"},
		Columns:  weightColumns("function", "self", column.Detail(column.Text("module"))),
		Optional: []string{"module"},
	}
	inclusiveTable = analyzer.Table{
		Name: "functions_by_inclusive", Title: "Hottest functions, with what they call", Key: []string{"function"},
		Columns:  weightColumns("function", "inclusive", column.Detail(column.Text("module"))),
		Optional: []string{"module"},
	}

	callColumns = []report.Column{column.Share("function_share"), {Name: "function", Detail: true, InTitle: true}}
	callerTable = analyzer.Table{
		Name: "callers", Key: []string{"function", "caller"},
		Columns: weightColumns("caller", "inclusive", callColumns...),
	}
	calleeTable = analyzer.Table{
		Name: "callees", Key: []string{"function", "callee"},
		Columns: weightColumns("callee", "inclusive", callColumns...),
	}

	moduleTable = analyzer.Table{
		Name: "modules", Title: "Modules", Key: []string{"module"}, Columns: weightColumns("module", "self"),
	}
	commandTable = analyzer.Table{
		Name: "commands", Title: "Commands", Key: []string{"command"}, Columns: weightColumns("command", "self"),
	}
	// Ids differ from run to run, so this table has no key.
	threadTable = analyzer.Table{
		Name: "threads", Title: "Threads",
		Columns: weightColumns("thread", "self", column.Text("pid"), column.Text("tid")),
	}

	lineColumns = []report.Column{
		column.Text("line"), column.Share("self_share"), column.Detail(weightColumn("self")),
		column.Share("inclusive_share"), column.Detail(weightColumn("inclusive")),
		column.Text("source"), column.Detail(column.Text("file")),
	}
	withCalls    = []string{"inclusive_share", "inclusive"}
	hotLineTable = analyzer.Table{Name: "hot_lines", Columns: lineColumns, Optional: withCalls}
	sourceTable  = analyzer.Table{Name: "source", Columns: lineColumns, Optional: withCalls, Whole: true, Detail: true}

	instructionColumns = []report.Column{
		column.Text("address"), column.Share("self_share"), column.Detail(weightColumn("self")),
		column.Text("instruction"), column.Text("line"),
	}
	hotInstructionTable = analyzer.Table{Name: "hot_instructions", Columns: instructionColumns, Whole: true}
	disassemblyTable    = analyzer.Table{Name: "disassembly", Columns: instructionColumns, Whole: true, Detail: true}
)

const moreSamples = "give it more work, or sample at a higher rate"

var (
	hotFunction   = analyzer.Finding{Code: "hot_function", Level: report.Advice, Table: selfTable.Name}
	waitsNotTimed = analyzer.Finding{
		Code: "waits_not_timed", Level: report.Warning, Table: inclusiveTable.Name,
		Next: "look at the rare callers too; --set period=1 records every switch, and --top 0 lists them all",
	}
	functionNotSampled = analyzer.Finding{Code: "function_not_sampled", Level: report.Warning}

	noSamples       = analyzer.Finding{Code: "no_samples", Level: report.Note}
	fewSamplesTaken = analyzer.Finding{
		Code: "few_samples", Level: report.Note, Table: selfTable.Name, Next: moreSamples,
	}
	stacksTruncated = analyzer.Finding{Code: "stacks_truncated", Level: report.Note, Chart: chart.FlameKind}

	unresolvedSymbols = analyzer.Finding{
		Code: "unresolved_symbols", Level: report.Note, Table: selfTable.Name,
		Next: "make the profile again where the very binaries or their debug files are at hand",
	}
	sourceNewer = analyzer.Finding{Code: "source_newer", Level: report.Note}
	noCode      = analyzer.Finding{Code: "no_code", Level: report.Note}
	noLines     = analyzer.Finding{
		Code: "no_lines", Level: report.Note,
		Next: "build with -g, which does not slow the code, or install the debug package",
	}
)
