package counters

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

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

func TestGroupsSurviveBeingWrittenAsForPerf(t *testing.T) {
	event := rapid.SampledFrom([]string{"cycles", "faults:u", "cpu/event=0x3c,umask=0/k", "sched:sched_switch", "r01c2"})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.SliceOfNDistinct(event, 1, 3, rapid.ID), 1, 4).Draw(t, "groups")
		var written []string
		for _, group := range want {
			text := strings.Join(group, ",")
			if len(group) > 1 || rapid.Bool().Draw(t, "braces") {
				text = "{" + text + "}"
			}
			written = append(written, text)
		}
		if got, err := parseEvents(strings.Join(written, ", ")); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %q, %v", written, got, err)
		}
	})
}

func FuzzEvents(f *testing.F) {
	f.Add("a,{b,cpu/x=1,y=2/u}")
	f.Fuzz(func(t *testing.T, text string) {
		groups, err := parseEvents(text)
		if err == nil && slices.ContainsFunc(groups, func(group []string) bool { return len(group) == 0 }) {
			t.Errorf("%q has an empty group", groups)
		}
	})
}
