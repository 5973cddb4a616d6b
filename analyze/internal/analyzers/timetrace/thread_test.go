package timetrace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/spans"
)

type figures struct{ count, self, parent int64 }

// nestInBlocks gives the figures of each span, by its name.
func nestInBlocks(all []spans.Span, blockSize int) map[int32]figures {
	var packing thread
	for _, span := range all {
		if packing.spans = append(packing.spans, span); len(packing.spans) == blockSize {
			packing.pack()
		}
	}
	got := map[int32]figures{}
	for part := range packing.stretches {
		w := &worker{events: make([]tally, runPass+1+len(all))}
		w.nest(part)
		for name, sum := range w.events {
			before := got[int32(name)]
			got[int32(name)] = figures{before.count + sum.count, before.self + sum.time, before.parent}
		}
		// The templates have one kind, and go by their tags.
		for i, span := range w.tree.Spans {
			child := figures{count: got[-span.Tag].count + 1, self: w.tree.Self[i]}
			if parent := w.tree.Parent[i]; parent != spans.NoParent {
				child.parent = int64(w.tree.Spans[parent].Tag)
			}
			got[-span.Tag] = child
		}
	}
	return got
}

func TestStretchesNestAsTheWholeThreadDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all []spans.Span
		for name := range rapid.Int32Range(0, 60).Draw(t, "spans") {
			span := spans.Span{Start: rapid.Int64Range(-20, 200).Draw(t, "start"), Name: runPass + 1 + name, Tag: noEntry}
			if rapid.IntRange(0, 2).Draw(t, "kind") > 0 {
				span.Name, span.Tag = instantiateClass, 1+name
			}
			span.End = span.Start + rapid.SampledFrom([]int64{0, 1, 2, 5, 9, 100}).Draw(t, "duration")
			all = append(all, span)
		}
		if rapid.Bool().Draw(t, "in order of end") {
			slices.SortStableFunc(all, func(a, b spans.Span) int { return cmp.Compare(a.End, b.End) })
		}
		if got, want := nestInBlocks(all, rapid.IntRange(1, 8).Draw(t, "block")), nestInBlocks(all, blockSpans); !maps.Equal(got, want) {
			t.Fatalf("in stretches %v, whole %v", got, want)
		}
	})
}

func TestPackedTraceIsOneUnit(t *testing.T) {
	const rounds, step = blockSpans, 10
	var events []string
	for i := range rounds {
		events = append(events, event("InstantiateClass", "C<1>", i*step+1, 2), event("InstantiateClass", "C<1>", i*step, 5), include("a.h", i*step, 6))
	}
	got := analyze(t, analyzer.Options{}, writeTree(t, map[string]string{"a.json": trace(2*rounds*step, events...)}))
	equal(t, "templates", got.cells("templates", "inclusive", "self", "count", "files"), fmt.Sprint(5*rounds, 5*rounds, 2*rounds, 1))
	equal(t, "headers", got.cells("headers", "inclusive", "count", "files"), fmt.Sprint(6*rounds, rounds, 1))
	equal(t, "events", got.cells("event_types", "event", "self", "count"),
		fmt.Sprintf("Frontend %d 1; InstantiateClass %d %d; Backend %d 1; Source %d %d; ExecuteCompiler 0 1", 10*rounds, 5*rounds, 2*rounds, 4*rounds, rounds, rounds))
}
