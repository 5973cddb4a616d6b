package perfstat

import (
	"regexp"
	"strings"
	"sync"
)

// pairPattern stands in for a JSON decoder, as a decimal comma makes perf's JSON invalid.
var pairPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"([a-z-]+)" ?: ?(?:"((?:[^"\\]|\\.)*)"|(-?\d+(?:[.,]\d+)?))`)
})

// placeKeys name where a row was counted.
var placeKeys = []string{"cpu", "core", "cache", "cluster", "die", "socket", "node", "thread", "cgroup"}

func (r *reader) jsonLine(text string) bool {
	start := strings.IndexByte(text, '{')
	if start < 0 || !strings.Contains(text, `"pcnt-running"`) && !strings.Contains(text, `"metric-unit"`) {
		return false
	}
	values := map[string]string{}
	for _, pair := range pairPattern().FindAllStringSubmatch(text[start:], -1) {
		values[pair[1]] = strings.ReplaceAll(pair[2], `\/`, "/") + pair[3]
	}
	row := Row{Event: values["event"], Unit: values["unit"], Running: 100}
	row.Time = values["interval"] + values["timestamp"]
	for _, place := range placeKeys {
		row.CPU += values[place]
	}
	if running, ok := decimal(values["pcnt-running"]); ok {
		row.Running = running
	}
	row.Deviation, _ = decimal(values["variance"])
	value := values["counter-value"]
	count, isCount := decimal(value) // JSON has no groups of thousands, however many decimals
	switch {
	case row.Event != "" && isCount && count >= 0:
		row.Value = count
		r.add(row)
	case row.Event != "" && (value == NotSupported || value == NotCounted):
		row.State = value
		r.add(row)
	case row.Event != "" && value != "":
		r.report().Damaged++
	case values["metricgroup"] != "":
		r.group(values["metricgroup"])
	}
	if value, ok := decimal(values["metric-value"]); ok {
		r.share(row.Time, value, values["metric-unit"])
	}
	return true
}
