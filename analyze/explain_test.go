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
			owner, found, _ := define(strings.ReplaceAll(metric.Name, "*", "x"))
			if metric.Meaning == "" || owner != about.Name || found.Meaning != metric.Meaning {
				t.Errorf("%s of %s means %q, and is explained by %s as %q", metric.Name, about.Name, metric.Meaning, owner, found.Meaning)
			}
		}
	}
}
