package metrics

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/units"
)

// entry is an event or a metric, in the schema of intel/perfmon or of Linux's pmu-events.
type entry struct {
	EventName, ArchStdEvent, Unit                     string
	EventCode, UMask, UMaskExt, CounterMask           string
	Invert, EdgeDetect, AnyThread, MSRIndex, MSRValue string
	Counter, Equal                                    string
	MetricName, MetricGroup, BriefDescription         string
	MetricExpr, MetricThreshold, ScaleUnit            string // Linux
	LegacyName, ParentCategory, Category, CountDomain string // perfmon, as are the rest
	Formula, UnitOfMeasure, LocateWith                string
	Level                                             int
	Events, Constants                                 []struct{ Name, Alias string }
	Threshold                                         struct {
		Formula          string
		ThresholdMetrics []struct{ Alias, Value string }
	}
}

// parseEntries returns none for JSON of another kind.
func parseEntries(data []byte) ([]entry, error) {
	var file struct{ Events, Metrics []entry }
	var into any = &file
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		into = &file.Events
	}
	if err := json.Unmarshal(data, into); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append(file.Events, file.Metrics...), func(e entry) bool {
		return e.EventName+e.ArchStdEvent+e.MetricName == ""
	}), nil
}

func (e entry) event() (Event, error) {
	var faults error
	first := func(list string) uint64 {
		text, _, _ := strings.Cut(list, ",")
		value, err := units.ParseCode(cmp.Or(strings.TrimSpace(text), "0"))
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("event %s: %q is not a number", e.EventName, list))
		}
		return value
	}
	event := Event{
		Code: first(e.EventCode), Umask: first(e.UMask) | first(e.UMaskExt)<<8, Cmask: first(e.CounterMask),
		Edge: first(e.EdgeDetect) != 0, Invert: first(e.Invert) != 0, Shared: first(e.AnyThread) != 0,
		Equal: first(e.Equal) != 0,
		Low:   e.Counter != "" && !strings.Contains(e.Counter, "Fixed") && strings.Count(e.Counter, ",") < 4,
	}
	if first(e.MSRIndex) != 0 {
		event.MSR, event.Config1 = strings.ToLower(e.MSRIndex), first(e.MSRValue)
	}
	// Linux reaches the first two fixed counters by the codes of their general twins.
	if strings.Contains(e.Counter, "Fixed") && event.Code == 0 {
		event.Fixed = !event.Shared
		if code, twin := map[uint64]uint64{1: 0xc0, 2: 0x3c}[event.Umask]; twin {
			event.Code, event.Umask = code, 0
		}
	}
	return event, faults
}

// linuxMetric takes the place in the tree from groups such as TopdownL3 and tma_memory_bound_group.
func (e entry) linuxMetric() Metric {
	metric := e.named(e.MetricExpr)
	metric.Threshold, metric.Scale, metric.Unit = cmp.Or(e.MetricThreshold, metric.Threshold), 1, ""
	if scale, unit, ok := units.Split(e.ScaleUnit); ok && scale != 0 {
		metric.Scale, metric.Unit = scale, unit
	}
	if metric.Level > 0 && e.ScaleUnit == "" {
		metric.Scale = 100
	}
	if metric.Level > 0 || strings.HasPrefix(metric.Unit, "%") || strings.HasPrefix(metric.Unit, Percent) {
		metric.Unit = Percent
	}
	if metric.Level > 0 {
		if e.MetricThreshold == "" { // the usual one is in fractions, and by perfrig's names
			metric.Threshold = ""
		}
		return metric
	}
	for _, group := range metric.Groups {
		if parent, found := strings.CutSuffix(group, "_group"); found && !strings.HasPrefix(parent, "tma_L") {
			metric.Parent = Named(parent).Name
		} else if level, found := strings.CutPrefix(group, "TopdownL"); found {
			metric.Level, _ = strconv.Atoi(level)
		}
	}
	if metric.Parent == "" || metric.Level < 2 {
		metric.Level, metric.Parent = 0, ""
	}
	return metric
}

func (e entry) named(formula string) Metric {
	metric := Named(e.MetricName)
	metric.Key, metric.Formula, metric.Meaning = Key(e.MetricName), formula, e.BriefDescription
	metric.Groups = strings.FieldsFunc(e.MetricGroup, func(r rune) bool { return r == ';' })
	if name := metric.Name; name == "tma_info_thread_slots" || name == "tma_info_core_slots" {
		metric.Name = SlotsMetric
	}
	return metric
}

// perfmonConstants spells Intel's constants in those that perfrig knows.
var perfmonConstants = map[string]string{
	"hyperthreading_on": SMTOn, "socket_count": Packages,
	"durationtimeinmilliseconds": "(1000 * " + Duration + ")", "durationtimeinseconds": Duration,
	"system.sockets[0].cpus.count * system.socket_count": CPUsOnline,
}

// perfmonMetric writes the events and constants in place of their aliases. keys maps each LegacyName to its Key.
func (e entry) perfmonMetric(keys map[string]string) Metric {
	aliases := map[string]string{"DURATIONTIMEINSECONDS": Duration}
	for _, event := range e.Events {
		aliases[event.Alias] = Key(event.Name)
	}
	for _, constant := range e.Constants {
		name := strings.ToLower(constant.Name)
		aliases[constant.Alias] = cmp.Or(perfmonConstants[name], name)
		if name == TSCFrequency && e.Category == "TMA" { // there it stands for the ticks of the whole run
			aliases[constant.Alias] = "(" + TSCFrequency + " * " + Duration + ")"
		}
	}
	metric := e.named(substitute(e.Formula, aliases))
	metric.Scale, metric.Unit, metric.Locate = 1, e.UnitOfMeasure, strings.TrimPrefix(e.LocateWith, "#NA")
	metric.OfSlots = metric.Level == 1 || e.CountDomain == "Slots" || e.CountDomain == "Scaled_Slots"
	if e.ParentCategory != "" {
		metric.Level, metric.Parent = e.Level, Named(e.ParentCategory).Name
	}
	if metric.OfSlots {
		metric.Unit = Percent
	}
	aliases = map[string]string{}
	for _, other := range e.Threshold.ThresholdMetrics {
		aliases[other.Alias] = cmp.Or(keys[other.Value], "unknown")
	}
	// The files of the small cores name the metrics in full, and compare them as fractions.
	threshold := legacyPattern().ReplaceAllStringFunc(e.Threshold.Formula, func(name string) string {
		return "(" + cmp.Or(keys[name], "unknown") + " / 100)"
	})
	metric.Threshold = substitute(threshold, aliases)
	return metric
}

var legacyPattern = lazyregexp.New(`metric_[\w.]+\(%\)`)

func substitute(formula string, aliases map[string]string) string {
	return tokenPattern().ReplaceAllStringFunc(formula, func(token string) string { return cmp.Or(aliases[token], token) })
}

// extend adds the entries that are meant for a PMU. Their metrics, if there are
// any, take the place of the model's. Its events stay, for it knows the fixed counters.
func (m *Model) extend(entries []entry, pmu string) error {
	keys := map[string]string{}
	for _, e := range entries {
		keys[e.LegacyName] = Key(e.MetricName)
	}
	var found []Metric
	names := map[string]bool{}
	for _, e := range entries {
		if e.Unit != "" && e.Unit != pmu && e.Unit != "cpu" && (e.Unit != "cpu_core" || pmu != "cpu") {
			continue
		}
		var metric Metric
		switch key := Key(e.EventName); {
		case e.MetricExpr != "":
			metric = e.linuxMetric()
		case e.Formula != "":
			metric = e.perfmonMetric(keys)
		case key != "" && !m.Events[key].Fixed:
			event, err := e.event()
			if err != nil {
				return err
			}
			if _, known := m.Events[key]; !known || !event.Fixed { // older kernels lack the newer fixed counters
				m.Events[key] = event
			}
		}
		if metric.Name != "" && !names[metric.Name] {
			names[metric.Name], found = true, append(found, metric)
		}
	}
	if len(found) > 0 {
		m.Metrics, m.ID, m.Caveat, m.byKey = withUsualThresholds(found), "", "", nil
	}
	return nil
}

// withUsualThresholds fills in for AMD's and Arm's files, which have none.
func withUsualThresholds(found []Metric) []Metric {
	inFractions := map[string]string{}
	for _, metric := range found {
		inFractions[metric.Name] = fmt.Sprintf("(%s * %g)", metric.Key, metric.Scale/100)
	}
	for i, metric := range found {
		if metric.Threshold == "" {
			found[i].Threshold = substitute(Named(metric.Name).Threshold, inFractions)
		}
	}
	return found
}
