package trace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/spans"
)

func describe(t *Trace, list []spans.Span) (words []string) {
	for _, span := range list {
		words = append(words, strings.TrimSpace(fmt.Sprintf("%s %d-%d %s", t.Names[span.Name], span.Start/1000, span.End/1000, t.Notes[span.Tag])))
	}
	return words
}

func TestEventsBecomeSlices(t *testing.T) {
	tests := []struct {
		name, events  string
		slices, async []string
		unused        int
	}{
		{name: "goroutines that share a tid",
			events: `{"ph":"B","name":"a","ts":1},{"ph":"B","name":"b","ts":2},{"ph":"E","name":"a","ts":3},{"ph":"E","name":"b","ts":4}`,
			slices: []string{"a 1-3", "b 2-4"}},
		{name: "a nameless end, out of order",
			events: `{"ph":"E","ts":5},{"ph":"B","name":"if","ts":1,"dur":0,"args":{"location":"f:1"}},{"ph":"E","ts":6},{"ph":"B","name":"open","ts":7}`,
			slices: []string{"if 1-5 f:1"}, unused: 2},
		{name: "equal slices written parent first",
			events: `{"ph":"X","name":"outer","ts":0,"dur":9},{"ph":"X","name":"parent","ts":1,"dur":2},{"ph":"X","name":"child","ts":1,"dur":2}`,
			slices: []string{"child 1-3", "parent 1-3", "outer 0-9"}},
		{name: "no usable time",
			events: `{"ph":"X","name":"a","ts":1},{"ph":"X","name":"a","ts":1,"dur":-1},{"ph":"X","name":"a","dur":1},{"ph":"s","name":"flow"}`, unused: 3},
		{name: "causal events of AnyPS5",
			events: `{"ph":"M","name":"process_name","args":{"name":"AnyPS5"}},{"ph":"X","name":"a","ts":1,"dur":1,"args":{"batch":7}},{"ph":"X","cat":"causal","name":"a","ts":1,"dur":9}`,
			slices: []string{"a 1-2 7"}, unused: 1},
		{name: "local ids belong to their process",
			events: `{"ph":"b","name":"a","ts":1,"pid":1,"id2":{"local":"0x1"}},{"ph":"e","name":"a","ts":2,"pid":2,"id2":{"local":"0x1"}},` +
				`{"ph":"b","name":"g","ts":3,"pid":1,"id2":{"global":7}},{"ph":"e","name":"g","ts":4,"pid":2,"id2":{"global":"7"}}`,
			async: []string{"g 3-4"}, unused: 2},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			trace, err := Read(strings.NewReader("[" + test.events + "]"))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, track := range trace.Tracks {
				got = append(got, describe(trace, track.Slices)...)
			}
			loss := trace.Loss
			unused := loss.Untimed + loss.Unopened + loss.Unclosed + loss.AsyncUnpaired + loss.Causal
			if async := describe(trace, trace.Async); !slices.Equal(got, test.slices) || !slices.Equal(async, test.async) || unused != test.unused {
				t.Errorf("slices %q, async %q, %d unused", got, async, unused)
			}
		})
	}
}

func TestEveryEdgeIsPairedOrCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := rapid.SliceOfN(rapid.StringMatching(`\{"ph":"[BE]","name":"[ab]?","tid":[12],"ts":[0-9]\}`), 1, -1).Draw(t, "events")
		trace, err := Read(strings.NewReader("[" + strings.Join(events, ",") + "]"))
		if err != nil || 2*trace.Slices+trace.Loss.Unopened+trace.Loss.Unclosed != len(events) {
			t.Fatalf("%+v, %v", trace, err)
		}
		for _, track := range trace.Tracks {
			if slices.ContainsFunc(track.Slices, func(s spans.Span) bool { return s.End < s.Start }) {
				t.Fatalf("%v", track.Slices)
			}
		}
	})
}
