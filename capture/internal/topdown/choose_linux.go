package topdown

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/suggest"
)

// choice is what one execution is to work out on one kind of core.
type choice struct {
	wanted []*metrics.Metric
	deeper []string // nodes whose children a drill-down leaves for later
	// unknown are the names in the options that this kind of core does not have.
	unknown []error
}

// choose picks the metrics. before is the same core in the previous execution, or nil.
func (o options) choose(model *metrics.Model, before *metrics.Core) choice {
	var c choice
	named := map[string]bool{}
	for _, name := range o.events {
		key := metrics.Key(name)
		if _, known := model.Event(key); !known {
			c.unknown = append(c.unknown,
				fmt.Errorf("unknown event %q%s", name, suggest.Hint(key, slices.Sorted(maps.Keys(model.Events)))))
			continue
		}
		metric := metrics.Metric{
			Name: "cpu/" + name + "/", Key: "count of " + key, Formula: key, Scale: 1, Unit: "count",
		}
		model.Metrics = append(model.Metrics, metric)
		named[metric.Name] = true
	}
	for _, pattern := range o.metrics {
		found := model.Select(func(m *metrics.Metric) bool { return matches(pattern, m) })
		if len(found) == 0 {
			c.unknown = append(c.unknown, fmt.Errorf("no metric or group of %s matches %q", model.Name, pattern))
		}
		for _, metric := range found {
			named[metric.Name] = true
		}
	}
	opened := opened(before)
	inTree := func(m *metrics.Metric) bool { return m.Level > 0 && m.Level <= o.level }
	c.wanted = model.Select(func(m *metrics.Metric) bool {
		if inTree(m) && o.drill && !opened[m.Parent] && !slices.Contains(c.deeper, m.Parent) {
			c.deeper = append(c.deeper, m.Parent)
		}
		return named[m.Name] || inTree(m) && (!o.drill || opened[m.Parent]) || m.Name == metrics.SlotsMetric && o.level > 0 ||
			o.pipeline && slices.Contains(m.Groups, metrics.PipelineGroup)
	})
	return c
}

// opened holds the root and the nodes on the flagged path so far.
func opened(before *metrics.Core) map[string]bool {
	nodes := map[string]bool{"": true}
	if before != nil && before.Model != nil {
		for _, node := range metrics.Path(before.Model.Evaluate(before.Scaled())) {
			nodes[node.Name] = true
		}
	}
	return nodes
}

// matches takes a name with or without its prefix, or a group, in any case and with wildcards.
func matches(pattern string, metric *metrics.Metric) bool {
	names := append([]string{metric.Name, metric.Key, strings.TrimPrefix(metric.Name, metrics.VendorPrefix)},
		metric.Groups...)
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return matched
	})
}
