package profile

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// common is what the profile of any format can give.
var common = analyzer.About{
	Flags:    []analyzer.Flag{analyzer.FunctionFlag},
	Tables:   []analyzer.Table{selfTable, inclusiveTable, callerTable, calleeTable},
	Findings: []analyzer.Finding{hotFunction, functionNotSampled, stacksTruncated, fewSamplesTaken, unresolvedSymbols},
}

// weightColumn holds a weight in the unit of the event.
func weightColumn(name string) report.Column {
	return report.Column{Name: name, Unit: analyzer.InputUnit}
}

// weightTable declares a table of things and their weights, which are of the kind "self" or "inclusive".
func weightTable(name, title, thing, kind string, more ...report.Column) analyzer.Table {
	columns := []report.Column{column.Text(thing), column.Share(kind + "_share"), weightColumn(kind)}
	return analyzer.Keyed(name, title, append(columns, more...)...)
}

func functionTable(name, title, kind string) analyzer.Table {
	table := weightTable(name, title, "function", kind, column.Detail(column.Text("module")))
	table.Optional = []string{"module"}
	return table
}

func callTable(name, role string) analyzer.Table {
	function := report.Column{Name: "function", Detail: true, InTitle: true}
	return weightTable(name, "", role, "inclusive", column.Share("function_share"), function).By("function", role)
}

var (
	selfTable      = functionTable("functions_by_self", "Hottest functions, by themselves", "self")
	inclusiveTable = functionTable("functions_by_inclusive", "Hottest functions, with what they call", "inclusive")
	callerTable    = callTable("callers", "caller")
	calleeTable    = callTable("callees", "callee")

	moduleTable  = weightTable("modules", "Modules", "module", "self")
	commandTable = weightTable("commands", "Commands", "command", "self")
	// Ids differ from run to run, so this table has no key.
	threadTable = weightTable("threads", "Threads", "thread", "self", column.Text("pid"), column.Text("tid")).By()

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
	hotFunction   = analyzer.Advice("hot_function", selfTable, "")
	waitsNotTimed = analyzer.Finding{
		Code: "waits_not_timed", Level: report.Warning, Table: inclusiveTable.Name,
		Next: "look at the rare callers too; --set period=1 records every switch, and --top 0 lists them all",
	}
	functionNotSampled = analyzer.Warning("function_not_sampled", "")

	noSamples       = analyzer.Note("no_samples", "")
	fewSamplesTaken = analyzer.Finding{
		Code: "few_samples", Level: report.Note, Table: selfTable.Name, Next: moreSamples,
	}
	stacksTruncated = analyzer.Finding{Code: "stacks_truncated", Level: report.Note, Chart: chart.FlameKind}

	unresolvedSymbols = analyzer.Finding{
		Code: "unresolved_symbols", Level: report.Note, Table: selfTable.Name,
		Next: "make the profile again where the very binaries or their debug files are at hand",
	}
	sourceNewer = analyzer.Note("source_newer", "")
	noCode      = analyzer.Note("no_code", "")
	noLines     = analyzer.Note("no_lines",
		"build with -g, which does not slow the code, or install the debug package")
)
