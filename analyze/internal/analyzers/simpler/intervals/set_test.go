package intervals

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

const universe = 40

func someIntervals(t *rapid.T, label string) []Interval {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Interval {
		start := rapid.Int64Range(0, universe).Draw(t, "start")
		return Interval{start, rapid.Int64Range(start, min(universe, start+12)).Draw(t, "end")}
	}), 0, 8).Draw(t, label)
}

func depthAt(list []Interval, point int64) (depth int) {
	for _, i := range list {
		if i.Start <= point && point < i.End {
			depth++
		}
	}
	return depth
}

func TestAgreesWithCountingEachPoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		left, right, depth := someIntervals(t, "left"), someIntervals(t, "right"), rapid.IntRange(1, 3).Draw(t, "depth")
		a, b := Of(slices.Clone(left)), Of(slices.Clone(right))
		var deep Set
		for stretch, open := range Depths(Interval{0, universe}, left) {
			if open >= depth {
				deep = append(deep, stretch)
			}
		}
		var covered int64
		for point := range int64(universe) {
			inA, inB := depthAt(left, point) > 0, depthAt(right, point) > 0
			want := []bool{inA || inB, inA && inB, inA && !inB, depthAt(left, point) >= depth}
			for i, set := range []Set{a.Union(b), a.Intersect(b), a.Subtract(b), deep} {
				if got := depthAt(set, point); got > 1 || (got == 1) != want[i] {
					t.Fatalf("operation %d gives %v, which is wrong at %d", i, set, point)
				}
			}
			if inA {
				covered++
			}
			if got := a.Meter()(Interval{0, point + 1}); got != covered {
				t.Fatalf("%d covered up to %d, want %d", got, point+1, covered)
			}
		}
	})
}
