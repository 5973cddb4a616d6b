package profile

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
)

var samplesUnavailable = analyzer.Warning("samples_unavailable", "")

// sampling speaks of a workload that was to be sampled as a whole. It says if
// the host refused, and asks the diagnoser for the verdict.
func sampling(subject *analyzer.Subject) []analyzer.Result {
	var result analyzer.Result
	for _, execution := range subject.Executions {
		if !execution.Captures("samples") {
			continue
		}
		result.Facts.WantsVerdict = result.Facts.WantsVerdict || execution.During == nil
		for _, cause := range execution.Record.Unavailable {
			if cause.Name == "samples" && result.Findings == nil {
				const message = "Sampling was not possible in the pass %q, so its profile is missing."
				finding := samplesUnavailable.Try(cause.Remedy)
				result.Say(finding.Of(fmt.Sprintf(message, execution.Record.Pass), cause.Reason))
			}
		}
	}
	if !result.Facts.WantsVerdict && result.Findings == nil {
		return nil
	}
	return []analyzer.Result{result}
}
