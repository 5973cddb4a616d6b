package counters

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/capture/internal/probe"
)

func parse(t testing.TB, text string) probe.Options {
	t.Helper()
	var options probe.Options
	if err := json.Unmarshal([]byte(text), &options); err != nil {
		t.Fatal(err)
	}
	return options
}

func TestEventsAreListsOrTextAsForPerf(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                              "[]",
		`{"events": [["a", "b"], "c"]}`:   "[[a b] [c]]",
		`{"events": "a, {b,c:u},d"}`:      "[[a] [b c:u] [d]]",
		`{"events": ["cpu/x=1,y=2/u,b"]}`: "[[cpu/x=1,y=2/u] [b]]",
	} {
		if got, err := parseOptions(parse(t, text)); err != nil || fmt.Sprint(got.groups) != want {
			t.Errorf("%s: got %v, %v; want %s", text, got.groups, err, want)
		}
	}
}

func TestBadOptionsSayWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		`{"event": "a"}`:                                  `did you mean "events"`,
		`{"events": []}`:                                  "names no event",
		`{"events": [3]}`:                                 "not the name of an event",
		`{"events": [[["a"]]]}`:                           "not the name of an event",
		`{"events": [["a", "a"]]}`:                        "twice",
		`{"events": "{a,b"}`:                              "closing brace",
		`{"events": "{a,b}:u"}`:                           "modifiers on each event",
		`{"interval": "10us"}`:                            "the least is 1ms",
		`{"events": "` + strings.Repeat("a,", 600) + `"}`: "the most is 512",
	} {
		if _, err := parseOptions(parse(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}
