package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// hostFields are the facts of a fingerprint that must be equal.
var hostFields = []string{
	rundir.FactOS, rundir.FactArchitecture, rundir.FactKernel, rundir.FactCPUModel, rundir.FactCPUCount,
	rundir.FactFrequencyPolicy, rundir.FactSMT, rundir.FactCPUAffinity, rundir.FactMemoryAffinity,
	rundir.FactAccelerators, rundir.FactNVIDIADriver, rundir.FactAMDDriver, rundir.FactAscendDriver,
}

// workloadFields are the conditions of a workload that must be equal, apart from those of each pass.
var workloadFields = []string{buildModeField, scopeField, orderField, warmupField, knobsField}

const (
	buildModeField = "build_mode"
	scopeField     = "scope"
	orderField     = "order"
	warmupField    = "warmup"
	knobsField     = "knobs"
	capturesField  = "captures"
	eventsField    = "counter_events"
	groupsField    = "counter_groups"
	// HostField holds the name of another host. It keeps the series of a history apart.
	HostField = "host"
)

// Fields lists the checks that can be waived.
func Fields() []string {
	return slices.Concat(hostFields, workloadFields, []string{capturesField, eventsField, groupsField})
}

// conditions gives what must be equal for the clean passes of two runs to be compared.
func (m *Measurement) conditions() map[string]string {
	series := m.cleanSeries()
	events, groups, _ := counterEvents(series)
	knobs := lists.Map(series.Host, func(knob resolved.Knob) string { return knob.Name + "=" + knob.Value })
	conditions := map[string]string{
		buildModeField: series.BuildMode, scopeField: scope(series), orderField: m.order(),
		warmupField: strconv.Itoa(series.Warmup), knobsField: sortedList(knobs), capturesField: captures(series),
		eventsField: events, groupsField: groups, HostField: m.Host,
	}
	for _, field := range hostFields {
		conditions[field] = m.fact(field)
	}
	return conditions
}

// Conditions gives those of a measurement that are known and not the default, by the names of Fields.
func Conditions(m *Measurement) map[string]string {
	usual := map[string]string{
		scopeField: scope(new(resolved.Series)), orderField: resolved.Interleaved, warmupField: "0",
		HostField: rundir.LocalHost,
	}
	conditions := m.conditions()
	maps.DeleteFunc(conditions, func(field, value string) bool { return value == "" || value == usual[field] })
	return conditions
}

func (m *Measurement) fact(name string) string {
	host := m.Run.Host(m.Host)
	switch {
	case host == nil:
		return ""
	case host.Fingerprint[name] == "" && host.Unreadable[name] != "":
		return "(unreadable)"
	}
	return host.Fingerprint[name]
}

func (m *Measurement) order() string { return cmp.Or(m.cleanSeries().Order, resolved.Interleaved) }

// scope says what the clock and the counters cover.
func scope(series *resolved.Series) string {
	switch {
	case series.Attach != nil && series.Attach.All:
		return "the whole system for " + series.Attach.Duration.String()
	case series.Attach != nil:
		return "a running process for " + series.Attach.Duration.String()
	case series.Stop == nil:
		return "the command to its exit"
	}
	var conditions []string
	if series.Stop.Output != "" {
		conditions = append(conditions, "output "+series.Stop.Output)
	}
	if series.Stop.File != "" {
		conditions = append(conditions, "file "+string(series.Stop.File))
	}
	if series.Stop.Elapsed > 0 {
		conditions = append(conditions, series.Stop.Elapsed.String())
	}
	return "the command until " + strings.Join(conditions, " or ")
}

func sortedList(items []string) string {
	slices.Sort(items)
	return strings.Join(slices.Compact(items), ", ")
}

const countersCapture = "counters"

func captures(series *resolved.Series) string {
	var all []string
	for _, capture := range series.Captures {
		options := maps.Clone(capture.Options)
		if capture.Name == countersCapture {
			delete(options, "events")
		}
		text := capture.Name
		if encoded, err := json.Marshal(options); err == nil && len(options) > 0 {
			text += " " + string(encoded)
		}
		all = append(all, text)
	}
	return sortedList(all)
}

func counterEvents(series *resolved.Series) (events, groups string, counts bool) {
	capture, counts := lists.Find(series.Captures, func(c resolved.Capture) bool { return c.Name == countersCapture })
	asked := capture.Options["events"]
	if !counts {
		return "", "", false
	}
	if asked == nil {
		return "the default ones", "", true
	}
	var names, grouped []string
	for _, item := range asList(asked) {
		members := lists.Map(asList(item), func(member any) string { return fmt.Sprint(member) })
		names = append(names, members...)
		if len(members) > 1 {
			grouped = append(grouped, "{"+sortedList(members)+"}")
		}
	}
	return sortedList(names), sortedList(grouped), true
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// counted lists the events that any execution of a pass has.
func (m *Measurement) counted(pass string) string {
	events := map[string]bool{}
	for _, execution := range m.Executions {
		for _, counter := range execution.Counters {
			if execution.Pass == pass {
				events[counter.Event] = true
			}
		}
	}
	return sortedList(slices.Collect(maps.Keys(events)))
}

// hostSettings are those that may differ between two runs.
func (m *Measurement) hostSettings() map[string]string {
	settings := map[string]string{}
	if host := m.Run.Host(m.Host); host != nil {
		for _, facts := range []map[string]string{host.Fingerprint, host.Unreadable} {
			for name := range facts {
				if rundir.IsSetting(name) && !slices.Contains(hostFields, name) {
					settings[name] = m.fact(name)
				}
			}
		}
	}
	return settings
}

func buildCommand(series *resolved.Series) string {
	if series.Build == nil {
		return ""
	}
	return series.Build.Command.String()
}

func (m *Measurement) environment() map[string]string {
	env := map[string]string{}
	for name, value := range m.Run.Recipe.RecordedEnv {
		if value != nil {
			env[name] = *value
		}
	}
	for name, value := range m.cleanSeries().Env {
		delete(env, name)
		if value != nil {
			env[name] = string(*value)
		}
	}
	return env
}

func commit(run *rundir.Run) string {
	if run.Git == nil {
		return ""
	}
	return run.Git.Commit
}

func tree(run *rundir.Run) string {
	switch {
	case run.Git == nil || run.Git.Dirty == nil:
		return "unknown"
	case *run.Git.Dirty:
		return "dirty"
	}
	return "clean"
}
