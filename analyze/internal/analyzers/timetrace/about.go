package timetrace

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/llvm"
	"github.com/perfrig/perfrig/analyze/internal/read/ninja"
	"github.com/perfrig/perfrig/analyze/report"
)

func (buildTime) About() analyzer.About {
	return analyzer.About{
		Name: "time-trace", Title: "Build time", Reads: []string{llvm.Format, llvm.ObjectFormat, ninja.Format},
		Metrics: []analyzer.Metric{
			unitCount, compileTime, frontendTime, backendTime, headerTime, templateTime, templateShare,
			instantiationCount, templateCount, headerCount, deviceCompileTime, linkTime, matchedHeaderTime,
			matchedTemplateTime, elapsedTime, parallelism, criticalPathTime, stepCount, stepTime, idleTime, eventCount,
		},
		Tables: []analyzer.Table{
			slowestFilesTable, matchedHeaderFilesTable, matchedTemplateFilesTable, eventTypesTable, linkEventTypesTable,
			templatesTable, templatesBySelfTable, templatesByCountTable, templateSetsTable, headersTable,
			headersBySelfTable, templateFilesTable, templateSetFilesTable, pchCandidatesTable, externCandidatesTable,
			functionsTable, functionSetsTable, gpuUnitsTable, linksTable, linkFunctionsTable, includeChainsTable,
			includesToCutTable, buildStepsTable, criticalPathTable, damagedTracesTable,
		},
		Findings: []analyzer.Finding{
			precompileHeader, externTemplate, holdsUpBuild, buildSerial, noTraces, ninjaLogDamaged, traceDamaged,
			coarseTraces, deviceTracesMissing, untracedObjects, untracedTime, filesSkipped, filteredFinding,
			olderTraces,
		},
		Flags: []analyzer.Flag{
			{
				Name: fileFlag, Value: "PATTERN",
				Help: "count only the compiled files whose trace or source matches (text or a regular expression)",
			},
			{
				Name: headerFlag, Value: "PATTERN",
				Help: "show the headers that match, their include chains, and the files that pay for them",
			},
			{
				Name: templateFlag, Value: "PATTERN",
				Help: "show the templates and functions that match, and the files that pay for them",
			},
			{Name: latestFlag, Help: "leave out compile traces from before the latest ninja run"},
		},
	}
}

// The columns that several tables have.
var (
	fileColumn    = column.Text("file")
	timeColumn    = column.Time("time")
	countColumn   = column.Count("count")
	filesColumn   = column.Count("files")
	sourceColumn  = column.Detail(column.Text("source"))
	symbolColumn  = column.Detail(column.Text("symbol"))
	directCount   = column.Detail(column.Count("direct_count"))
	costliestFile = column.Detail(column.Text("costliest_file"))

	matchColumns = []report.Column{fileColumn, timeColumn, countColumn, column.Share("file_share")}
	eventColumns = []report.Column{column.Text("event"), column.Time("self"), column.Share("share"), countColumn}
)

var (
	slowestFilesTable = analyzer.Keyed("slowest_files", "Slowest files",
		fileColumn, timeColumn, column.Time("frontend"), column.Time("backend"), column.Detail(column.Time("headers")),
		column.Detail(column.Time("templates")), column.Detail(column.Share("template_share")), sourceColumn)
	matchedHeaderFilesTable = analyzer.Keyed("matched_header_files", "Files that include the matching headers",
		matchColumns...)
	matchedTemplateFilesTable = analyzer.Keyed("matched_template_files",
		"Files that instantiate the matching templates", matchColumns...)
	eventTypesTable     = analyzer.Keyed("event_types", "Self time by kind of event", eventColumns...)
	linkEventTypesTable = analyzer.Keyed("link_event_types",
		"The linker's self time by kind of event, over all threads", eventColumns...)

	templatesTable        = nestedTable("templates", "Templates by inclusive time", "template", "")
	templatesBySelfTable  = nestedTable("templates_by_self", "Templates by self time", "template", "self")
	templatesByCountTable = nestedTable("templates_by_count", "Templates by count", "template", "count")
	templateSetsTable     = nestedTable("template_sets", "Template sets", "set", "",
		column.Detail(column.Count("outermost_count")))
	headersTable       = nestedTable("headers", "Headers by inclusive time", "header", "", directCount)
	headersBySelfTable = nestedTable("headers_by_self", "Headers by self time", "header", "self", directCount)

	templateFilesTable = analyzer.Listing("template_files", "The files behind the costliest templates",
		column.Text("template"), fileColumn, timeColumn).By("template", "file").Uncut()
	templateSetFilesTable = analyzer.Listing("template_set_files", "The files behind the costliest template sets",
		column.Text("set"), fileColumn, timeColumn).By("set", "file").Uncut()
	pchCandidatesTable = analyzer.Keyed("pch_candidates", "Headers by the most that precompiling them can save",
		column.Text("header"), column.Time("max_saving"), timeColumn, filesColumn)
	externCandidatesTable = analyzer.Keyed("extern_template_candidates",
		"Templates by the most that instantiating them once can save",
		column.Text("template"), column.Time("max_saving"), timeColumn, filesColumn)

	// Functions go by their symbols, since the variants of a constructor read alike.
	functionsTable = analyzer.Listing("functions", "Functions by backend time",
		column.Text("function"), timeColumn, countColumn, filesColumn, costliestFile, symbolColumn).By("symbol")
	linkFunctionsTable = analyzer.Listing("link_functions", "Functions by backend time in the linker",
		column.Text("function"), timeColumn, countColumn, symbolColumn).By("symbol")
	functionSetsTable = analyzer.Keyed("function_sets", "Function sets by backend time",
		column.Text("set"), timeColumn, countColumn, column.Time("mean"), filesColumn)

	gpuUnitsTable = analyzer.Keyed("gpu_units", "Host and device sides of GPU sources",
		fileColumn, column.Text("side"), column.Text("target"), timeColumn, column.Time("frontend"),
		column.Time("backend"), sourceColumn)
	linksTable = analyzer.Keyed("links", "Links", fileColumn, timeColumn, column.Time("lto"), column.Count("threads"))

	includeChainsTable = analyzer.Listing("include_chains", "How the costliest headers are included",
		column.Text("header"), column.Prose("via"), timeColumn, countColumn).By("header", "via")
	includesToCutTable = analyzer.Listing("includes_to_cut", "Includes by the time under them, needed or not",
		column.Text("includer"), column.Text("header"), column.Time("max_saving"), countColumn).By("includer", "header")
	buildStepsTable = analyzer.Keyed("build_steps", "Steps by their share of the elapsed time",
		column.Text("step"), column.Time("weighted_time"), timeColumn, column.Time("alone"),
		column.Detail(column.Time("start")), column.Detail(column.Text("other_outputs")))
	criticalPathTable = analyzer.Keyed("critical_path", "Critical path",
		column.Text("step"), timeColumn, column.Time("start")).Uncut()
	damagedTracesTable = analyzer.Keyed("damaged_traces", "Damaged traces", fileColumn, column.Text("cause")).Uncut()
)

// nestedTable declares one of templates, sets or headers.
func nestedTable(name, title, key, rankedBy string, more ...report.Column) analyzer.Table {
	table := analyzer.Keyed(name, title, column.Text(key), column.Time("inclusive"), column.Time("self"), countColumn,
		column.Detail(column.Time("mean")), filesColumn)
	table.Columns = append(append(table.Columns, more...), costliestFile)
	table.RankedBy = rankedBy
	return table
}

var (
	precompileHeader = analyzer.Advice("precompile_header", pchCandidatesTable,
		"if it seldom changes, put it in a precompiled header (CMake: target_precompile_headers)")
	externTemplate = analyzer.Advice("extern_template", externCandidatesTable, "")
	holdsUpBuild   = analyzer.Advice("holds_up_build", slowestFilesTable, "")
	buildSerial    = analyzer.Advice("build_serial", criticalPathTable, "raise ninja's -j, or the depth of its pools")

	noTraces        = analyzer.Warning("no_traces", "")
	ninjaLogDamaged = analyzer.Warning("ninja_log_damaged", "")
	traceDamaged    = analyzer.Warning("trace_damaged",
		"compile those sources again; their time is in no figure here").In(damagedTracesTable)
	coarseTraces        = analyzer.Warning("coarse_traces", "compile again without -ftime-trace-granularity")
	deviceTracesMissing = analyzer.Warning("device_traces_missing",
		"clang 14 leaves device traces in $TMPDIR, where perfrig run build-time finds them; with 19 to 22, "+
			"compile again with --cuda-device-only --offload-arch=ONE -Xclang -ftime-trace=FILE")
	untracedObjects = analyzer.Warning("untraced_objects", "")
	untracedTime    = analyzer.Warning("untraced_time",
		"for HIP and CUDA that is the device compilation, which is missing from the traces; "+
			"otherwise look for a slow compiler wrapper")

	filesSkipped    = analyzer.Note("files_skipped", "")
	filteredFinding = analyzer.Note("filtered", "")
	olderTraces     = analyzer.Note("older_traces", "")
)
