package scoreline

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAPrintedScoreReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Score{
			Workload: "mmm-tiled", Unit: "GFLOP/s", Settings: []Setting{{"size", rapid.StringMatching(`[\w.]+`).Draw(t, "size")}},
			Value:      rapid.Float64Range(1e-6, 1e12).Draw(t, "value"),
			Iterations: rapid.Int64Min(1).Draw(t, "iterations"), Elapsed: time.Duration(rapid.Int64Min(1).Draw(t, "elapsed")),
		}
		got, ok := Parse(want.String() + "\r\n")
		if !ok || math.Abs(got.Value/want.Value-1) > 0.0006 || got.Elapsed != want.Elapsed || got.Iterations != want.Iterations || !slices.Equal(got.Settings, want.Settings) {
			t.Fatalf("%v came back as %v", want, got)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("stream-read size=1MiB threads=2: 7.912 GB/s; 30 iterations in 1.017833s; result checked")
	f.Fuzz(func(t *testing.T, line string) {
		if score, ok := Parse(line); ok && (math.IsInf(score.Value, 0) || score.Value < 0 || score.Elapsed < 0) {
			t.Errorf("got %+v", score)
		}
	})
}
