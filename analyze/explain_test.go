package analyze

import (
	"strings"
	"testing"
)

func TestEveryMetricHasOneOwnerAndIsExplained(t *testing.T) {
	owners := map[string]string{}
	for _, a := range analyzers() {
		about := a.About()
		for _, metric := range about.Metrics {
			if other, taken := owners[metric.Name]; taken {
				t.Errorf("%s belongs to both %s and %s", metric.Name, other, about.Name)
			}
			owners[metric.Name] = about.Name
			r, err := Explain(strings.ReplaceAll(metric.Name, "*", "x"), ExplainOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if meaning := r.Sections[0].Tables[0].Rows[0]["value"]; metric.Meaning == "" || meaning != metric.Meaning && len(r.Sections[0].Tables) == 1 {
				t.Errorf("%s of %s means %q, and is explained as %q", metric.Name, about.Name, metric.Meaning, meaning)
			}
		}
	}
}
