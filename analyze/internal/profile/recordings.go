package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/symbols"
	"github.com/perfrig/perfrig/internal/units"
)

var (
	samplesMetric = analyzer.Metric{Name: "samples", Unit: report.Count, Meaning: "How many samples of the event the profile holds."}
	timeMetric    = analyzer.Metric{
		Name: "sampled_time", Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "The CPU time that the samples of a clock stand for.", Formula: "the sum of their periods",
	}
	eventsMetric = analyzer.Metric{
		Name: "sampled_events", Unit: report.Count, Better: report.Lower, Primary: true,
		Meaning: "How many events, such as cycles, the samples stand for.", Formula: "the sum of their periods",
	}
	kernelMetric = analyzer.Metric{Name: "kernel_share", Unit: report.Percent, Meaning: "The share of the profile that was in kernel mode."}
	brokenMetric = analyzer.Metric{
		Name: "broken_stack_share", Unit: report.Percent,
		Meaning: "The share of samples whose stack is known not to reach the outermost function.",
	}
	unresolvedMetric = analyzer.Metric{Name: "unresolved_frame_share", Unit: report.Percent, Meaning: "The share of the frames of all samples that have no function name."}
	lostMetric       = analyzer.Metric{Name: "lost_samples", Unit: report.Count, Detail: true, Meaning: "Samples of any event of the recording that the kernel could not store."}
	throttleMetric   = analyzer.Metric{Name: "sampling_pauses", Unit: report.Count, Detail: true, Meaning: "How often the kernel paused sampling because it came too fast."}

	symbolsFlag = analyzer.Flag{Name: "symbols", Value: "PATH", Help: "also look here for names: a folder of binaries, a binary, a debug file or a perf map"}
	commFlag    = analyzer.Flag{Name: "comm", Value: "NAME", Help: "take only the samples of threads with this name"}
)

// recordings reads perf.data.
type recordings struct{}

func (recordings) About() analyzer.About {
	return analyzer.About{
		Name: "profile", Title: "Profile", Flags: []analyzer.Flag{functionFlag, symbolsFlag, commFlag},
		Metrics: []analyzer.Metric{samplesMetric, timeMetric, eventsMetric, kernelMetric, brokenMetric, unresolvedMetric, lostMetric, throttleMetric},
	}
}

func (recordings) Recognizes(file *analyzer.File) bool {
	name := path.Base(file.Name)
	// In a folder, perf.data.old is only the recording before.
	likely := file.Named || (strings.Contains(name, "perf") || strings.Contains(name, ".data")) && !strings.HasSuffix(name, ".old")
	return likely && perfdata.Recognize(file.Head())
}

func (recordings) Analyze(ctx context.Context, subject *analyzer.Subject, options analyzer.Options) ([]analyzer.Result, error) {
	results, err := eachFile(ctx, subject, func(file *analyzer.File) ([]report.Section, error) {
		// The sampler has put its own notes on a recording of this run.
		sections, err := recordingSections(ctx, file, subject.Run != nil && file.Name == path.Join(rundir.CapturedDir, rundir.SamplesFile), options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		return sections, nil
	})
	if verdict, ok := verdictOn(subject); ok {
		results = slices.Insert(results, 0, verdict)
	}
	return results, err
}

func recordingSections(ctx context.Context, file *analyzer.File, noted bool, options analyzer.Options) ([]report.Section, error) {
	recording, err := perfdata.Open(file.Disk())
	if err != nil {
		return nil, err
	}
	defer recording.Close()
	resolver, err := symbols.New(recording, options.Flags[symbolsFlag.Name])
	if err != nil {
		return nil, err
	}
	defer resolver.Close()
	comm, filtered := options.Flags[commFlag.Name]
	tallies, err := readTallies(ctx, recording, resolver, func(s *perfdata.Sample) bool { return !filtered || s.Thread.Name == comm })
	switch {
	case err != nil:
		return nil, err
	case len(tallies) == 0 && recording.Cut != nil:
		return nil, fmt.Errorf("it holds no sample, and %w", recording.Cut)
	case slices.ContainsFunc(tallies, func(t *tally) bool { return t.overflow }):
		return nil, errors.New("it is damaged: its periods add up to more than 2^63")
	}

	var sections []report.Section
	var samples int64
	labels := eventLabels(recording.Events)
	for _, t := range tallies {
		section := t.section(options)
		if len(labels) > 1 {
			section.Labels = map[string]string{"event": labels[t.event]}
		}
		sections, samples = append(sections, section), samples+t.samples
	}
	if len(sections) == 0 {
		sections = append(sections, emptySection(comm, filtered))
	}
	first := &sections[0]
	first.Metrics = append(first.Metrics, lostMetric.Of(float64(recording.Lost)), throttleMetric.Of(float64(recording.Throttled)))
	first.Findings = append(first.Findings, damage(recording)...)
	if !noted {
		first.Findings = append(first.Findings, losses(recording, samples)...)
	}
	return sections, nil
}

// readTallies gives one for each event that has samples, in the recording's order.
func readTallies(ctx context.Context, recording *perfdata.Recording, resolver *symbols.Resolver, wanted func(*perfdata.Sample) bool) ([]*tally, error) {
	var tallies []*tally
	err := recording.Samples(ctx, func(s *perfdata.Sample) {
		if !wanted(s) {
			return
		}
		for len(tallies) <= s.Event.Index {
			tallies = append(tallies, nil)
		}
		if tallies[s.Event.Index] == nil {
			tallies[s.Event.Index] = newTally(s.Event, resolver)
		}
		tallies[s.Event.Index].add(s)
	})
	tallies = slices.DeleteFunc(tallies, func(t *tally) bool { return t == nil || t.weight == 0 && !t.overflow })
	for _, t := range tallies {
		t.finish()
	}
	return tallies, err
}

// eventLabels gives each event that can have samples a name that no other has.
func eventLabels(events []*perfdata.Event) map[*perfdata.Event]string {
	labels, seen := map[*perfdata.Event]string{}, map[string]int{}
	for _, event := range events {
		if event.IsDummy() {
			continue
		}
		labels[event] = event.Name
		if seen[event.Name]++; seen[event.Name] > 1 {
			labels[event] += fmt.Sprintf(" #%d", seen[event.Name])
		}
	}
	return labels
}

func (t *tally) section(options analyzer.Options) report.Section {
	t.profile.Type = t.event.Name // a stream may name its events late
	section, focus := views(t.profile, t.modules, options)
	section.Title = "Profile of " + t.event.Name
	if t.event.Rate > 0 {
		section.Title += fmt.Sprintf(" at %d Hz", t.event.Rate)
	}
	if t.event.UserOnly {
		section.Title += ", user mode only"
	}

	weight := eventsMetric
	if t.event.IsClock() {
		weight = timeMetric
	}
	section.Metrics = []report.Metric{samplesMetric.Of(float64(t.samples)), weight.Of(float64(t.weight))}
	if !t.event.UserOnly {
		section.Metrics = append(section.Metrics, kernelMetric.Of(stats.Share(t.kernel, t.weight)))
	}
	if t.event.Has(perfdata.HasChain) {
		section.Metrics = append(section.Metrics, brokenMetric.Of(stats.Share(t.broken, t.samples)))
	} else {
		section.Unavailable = []report.Unavailable{{Name: "callers", State: report.Absent, Reason: "the samples were recorded without stacks"}}
	}
	section.Metrics = append(section.Metrics, unresolvedMetric.Of(stats.Share(t.unresolved, t.frames)))

	_, asked := options.Flags[functionFlag.Name]
	listing := t.annotate(focus, asked)
	answer := t.hottest(section.Tables, listing)
	section.Tables = slices.Concat(t.breakdowns(), section.Tables, listing.tables())
	section.Findings = slices.Concat(answer, section.Findings, t.doubts(), listing.findings(asked))
	return section
}

func (t *tally) breakdowns() []report.Table {
	commands, modules := map[string]int64{}, map[string]int64{}
	for id, weight := range t.threads {
		commands[id.name] += *weight
	}
	for _, s := range t.allSites {
		if s.self > 0 {
			modules[s.moduleName()] += s.self
		}
	}
	byCommand := breakdown("commands", "command", commands, t.weight, t.profile.Unit)
	byModule := breakdown("modules", "module", modules, t.weight, t.profile.Unit)
	byCommand.Title, byModule.Title = "Commands", "Modules"

	// Ids differ from run to run, so this table has no key.
	byThread := report.Table{Name: "threads", Title: "Threads", Detail: true, Columns: []report.Column{
		{Name: "thread"}, {Name: "self_share", Unit: report.Percent}, {Name: "self", Unit: t.profile.Unit}, {Name: "pid"}, {Name: "tid"},
	}}
	for _, id := range slices.SortedFunc(maps.Keys(t.threads), func(a, b threadID) int {
		return cmp.Or(cmp.Compare(*t.threads[b], *t.threads[a]), cmp.Compare(a.tid, b.tid), cmp.Compare(a.pid, b.pid), cmp.Compare(a.name, b.name))
	}) {
		byThread.Rows = append(byThread.Rows, report.Row{
			"thread": id.name, "self_share": stats.Share(*t.threads[id], t.weight), "self": *t.threads[id],
			"pid": strconv.Itoa(int(id.pid)), "tid": strconv.Itoa(int(id.tid)),
		})
	}
	// The commands already show threads that have names of their own.
	byThread.Detail = len(byThread.Rows) < 2 || !byCommand.Detail || byThread.Rows[0]["self_share"].(float64) > 90
	return []report.Table{byCommand, byModule, byThread}
}

// hottest gives the answer. The first of the tables is that of the functions by themselves.
func (t *tally) hottest(tables []report.Table, code *listing) []report.Finding {
	top := tables[0].Rows[0]
	name := top["function"].(string)
	if t.samples < fewSamples || strings.HasPrefix(name, "[") {
		return nil
	}
	finding := report.Finding{
		Code: "hot_function", Level: report.Advice, Table: tables[0].Name,
		Message: fmt.Sprintf("The hottest function is %s, with %s of %s.", name, units.Percent(top["self_share"].(float64)), t.event.Name),
	}
	var evidence []string
	if code != nil && code.function.Name == name && len(code.lines) > 0 {
		line := code.lines[0]
		evidence = append(evidence, fmt.Sprintf("%s at %s:%d", units.Percent(stats.Share(line.weight, t.weight)), path.Base(line.File), line.Number))
	}
	for _, table := range tables {
		if row := table.Rows[0]; table.Name == "callers" && row["function"] == name {
			evidence = append(evidence, fmt.Sprintf("%s of it is called from %s", units.Percent(row["function_share"].(float64)), row["caller"]))
		}
	}
	finding.Evidence = strings.Join(evidence, "; ")
	return []report.Finding{finding}
}
