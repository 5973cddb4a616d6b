package explain

import (
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
)

var declared = []analyzer.About{{Name: "example", Metrics: []analyzer.Metric{
	analyzer.Duration("*_time", "any time"), analyzer.Duration("stage_*_time", "a stage"),
	analyzer.Duration("link_time", "the link"), analyzer.Count("cycles", "the cycles"),
}}}

func TestANameFindsItsClosestDeclaration(t *testing.T) {
	for name, want := range map[string]string{
		"link_time": "the link", "LINK_TIME": "the link", "stage_bind_time": "a stage", "other_time": "any time",
		"cycles:u": "the cycles", "cpu_core/cycles/": "the cycles",
	} {
		section, err := One(declared, name, "")
		if err != nil || section.Tables[0].Rows[0]["value"] != want {
			t.Errorf("%s: got %v and %v, want %s", name, section.Tables, err, want)
		}
	}
}

func TestAMistypedNameGetsAHint(t *testing.T) {
	if _, err := One(declared, "cylces", ""); err == nil || !strings.Contains(err.Error(), `"cycles"`) {
		t.Errorf("got %v", err)
	}
}
