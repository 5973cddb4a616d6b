package timetrace

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

var (
	unitCount = analyzer.Metric{
		Name: "units", Unit: report.Count, Steady: true,
		Meaning: "Compiler runs that left a trace, without the linker and the probes of a configure step.",
	}
	eventCount  = analyzer.Count("build_trace_events", "The whole events in the traces that count, of any phase.")
	compileTime = analyzer.Metric{
		Name: "compile_time", Unit: report.Nanoseconds, Better: report.Lower, Own: true,
		Formula: "sum of ExecuteCompiler",
		Meaning: "Wall time of all compiler runs added up. A parallel build takes less than this.",
	}
	frontendTime = summed("frontend_time", "Frontend",
		"Compiler time spent on parsing, instantiating and generating IR.")
	backendTime = summed("backend_time", "Backend", "Compiler time spent on optimizing and generating machine code.")
	headerTime  = summed("header_time", "the outermost Source spans",
		"Time spent inside included files. It holds the templates instantiated there, so it overlaps template_time.")
	templateTime = summed("template_time", "the outermost InstantiateClass and InstantiateFunction spans",
		"Time spent instantiating templates, with nested instantiations counted once.")
	templateShare = analyzer.Metric{
		Name: "template_share", Unit: report.Percent, Formula: "template_time / compile_time",
		Meaning: "The part of the compile time that went to templates.",
	}
	instantiationCount = analyzer.Metric{
		Name: "template_instantiations", Unit: report.Count, Better: report.Lower, Detail: true,
		Meaning: "Instantiations in the traces. Clang omits those under its granularity of 0.5 ms, " +
			"so this is a lower bound.",
	}
	templateCount = analyzer.Count("distinct_templates",
		"Different names among the recorded instantiations.").InDetail()
	headerCount       = analyzer.Count("distinct_headers", "Different files among the recorded includes.").InDetail()
	deviceCompileTime = analyzer.Duration("device_compile_time",
		"The part of compile_time that went to the GPU side of HIP and CUDA sources.")
	linkTime = summed("link_time", "ExecuteLinker",
		"Wall time of the links that lld traced. It is not part of compile_time.")
	matchedHeaderTime = analyzer.Duration("matched_header_time",
		"Time inside the headers that --header matches, with nested ones counted once.")
	matchedTemplateTime = analyzer.Duration("matched_template_time",
		"Time inside the instantiations that --template matches, with nested ones counted once.")

	elapsedTime = analyzer.Duration("build_elapsed_time",
		"From the first start to the last end of a step of the build.")
	parallelism = analyzer.Metric{
		Name: "build_parallelism", Unit: "x", Better: report.Higher, Formula: "build_step_time / build_elapsed_time",
		Meaning: "How many steps ran at once, on average.",
	}
	criticalPathTime = analyzer.Duration("critical_path_time",
		"With ninja, the longest chain of dependent steps, which more cores cannot beat. "+
			"Otherwise the chain of steps that led to the end, which may have waited for a job's slot.")
	stepCount = analyzer.Metric{
		Name: "build_steps", Unit: report.Count, Steady: true, Detail: true,
		Meaning: "The commands that the build tool ran.",
	}
	stepTime = analyzer.Duration("build_step_time", "The durations of those commands added up.").InDetail()
	idleTime = analyzer.Duration("build_idle_time", "Elapsed time in which ninja ran no command.").InDetail()
)

// summed declares the total time of some events.
func summed(name, events, meaning string) analyzer.Metric {
	metric := analyzer.Duration(name, meaning)
	metric.Formula = "sum of " + events
	return metric
}

func (e *explanation) measureTraces() {
	measure := func(metric analyzer.Metric, value int64) { e.Measure(metric, float64(value)) }
	switch {
	case len(e.units) > 0:
		e.Measure(unitCount, float64(len(e.units)))
		measure(compileTime, e.all.total)
		measure(frontendTime, e.all.frontend)
		measure(backendTime, e.all.backend)
		measure(headerTime, e.all.headers)
		measure(templateTime, e.all.templates)
		e.Measure(templateShare, e.share(e.all.templates))
		measure(instantiationCount, e.usedTemplates.spans)
		measure(templateCount, e.usedTemplates.distinct)
		measure(headerCount, e.usedHeaders.distinct)
	// A recorded build with no traces is another compiler's, as its capture has said.
	case !e.tree.Captures("time-trace"):
		measure(unitCount, 0)
		e.Lack(compileTime, "there are no compile traces", "")
	}
	links := sumOf(e.links)
	if len(e.units)+len(e.links) > 0 {
		measure(eventCount, e.all.events+links.events)
	}
	if devices := lists.Filter(e.units, isOnDevice); len(devices) > 0 {
		measure(deviceCompileTime, sumOf(devices).total)
	}
	if len(e.links) > 0 {
		measure(linkTime, links.total)
	}
	if e.filter.header != nil {
		measure(matchedHeaderTime, e.all.matchedHeaders.time)
	}
	if e.filter.template != nil {
		measure(matchedTemplateTime, e.all.matchedTemplates.time)
	}
}

func (e *explanation) measureSteps(s *steps) {
	e.Measure(elapsedTime, float64(s.Elapsed))
	if s.Elapsed > 0 {
		e.Measure(parallelism, float64(s.Work)/float64(s.Elapsed))
	}
	if s.noPath == nil {
		e.Measure(criticalPathTime, float64(s.pathTime))
	} else {
		e.Lack(criticalPathTime, s.noPath.Error(),
			"analyze the folder that holds build.ninja, or record with perfrig run build-time")
	}
	e.Measure(stepCount, float64(len(s.Steps)))
	e.Measure(stepTime, float64(s.Work))
	e.Measure(idleTime, float64(s.Idle))
}
