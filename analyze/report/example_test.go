package report_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/perfrig/perfrig/analyze/report"
)

// A run's report.json, or what --format json prints, decodes into a Report.
func Example() {
	const stored = `{"schema": 1, "sections": [{
		"analyzer": "timing", "workload": "decode",
		"metrics": [{"name": "wall_time", "unit": "ns", "statistic": "mean", "value": 1.2e9, "low": 1.1e9, "high": 1.3e9}],
		"unavailable": [{"name": "cycles", "state": "unsupported", "reason": "this host has no hardware counters"}]
	}]}`
	var r report.Report
	if err := json.Unmarshal([]byte(stored), &r); err != nil {
		log.Fatal(err)
	}
	for _, section := range r.Sections {
		for _, metric := range section.Metrics {
			if metric.Unit == report.Nanoseconds && metric.Low != nil {
				fmt.Println(section.Workload, metric.Name, time.Duration(*metric.Low), "to", time.Duration(*metric.High))
			}
		}
		for _, missing := range section.Unavailable {
			fmt.Printf("no %s: %s\n", missing.Name, missing.Reason)
		}
	}
	// Output:
	// decode wall_time 1.1s to 1.3s
	// no cycles: this host has no hardware counters
}
