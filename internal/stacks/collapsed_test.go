package stacks

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func TestCollapsedStacksAreSummedByFrame(t *testing.T) {
	text := "# comment 3\r\nmain;f;f;my lib.dll 4\r\n\r\nmain;f 2\r\nno count\r\n[truncated];f;g 3\r\n[truncated] 1\r\nmain -1\r\n"
	profile, skipped, err := ReadCollapsed(strings.NewReader(text))
	if err != nil || skipped != (input.Skipped{Lines: 2, First: 5}) {
		t.Fatalf("skipped %+v, %v", skipped, err)
	}
	want := Weights{All: 10, Truncated: 4, Frames: []FrameWeight{
		{"main", 0, 6, true}, {"f", 2, 9, true}, {"my lib.dll", 4, 4, false}, {"g", 3, 3, false},
	}}
	if got := profile.ByFrame(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTotalsMatchASumOverTheLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		self, total := map[string]int64{}, map[string]int64{}
		for range rapid.IntRange(0, 20).Draw(t, "lines") {
			stack := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b c", "d", "é"}), 1, 6).Draw(t, "stack")
			count := rapid.Int64Range(1, 99).Draw(t, "count")
			fmt.Fprintln(&text, strings.Join(stack, ";"), count)
			self[stack[len(stack)-1]] += count
			for _, name := range slices.Compact(slices.Sorted(slices.Values(stack))) {
				total[name] += count
			}
		}
		profile, _, _ := ReadCollapsed(strings.NewReader(text.String()))
		frames := profile.ByFrame().Frames
		if len(frames) != len(total) {
			t.Fatalf("frames %v, want %v", frames, total)
		}
		for _, frame := range frames {
			if frame.Self != self[frame.Name] || frame.Total != total[frame.Name] {
				t.Fatalf("%+v, want %d and %d", frame, self[frame.Name], total[frame.Name])
			}
		}
	})
}

func FuzzReadCollapsed(f *testing.F) {
	f.Add("a;b 1\n[truncated];b 9223372036854775807\n;; 2")
	f.Fuzz(func(t *testing.T, text string) {
		profile, _, _ := ReadCollapsed(strings.NewReader(text))
		weights := profile.ByFrame()
		for _, frame := range weights.Frames {
			if frame.Total < 0 || frame.Total > weights.All {
				t.Fatalf("%+v of %d", frame, weights.All)
			}
		}
	})
}
