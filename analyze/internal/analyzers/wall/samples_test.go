package wall

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
)

// divided gives the time of each sampled stack, and last the time that is left.
func divided(time int64, partial bool, weights ...int64) (times []int64) {
	p := &part{time: time, partial: partial}
	for _, weight := range weights {
		p.sampled = append(p.sampled, &part{weight: weight})
	}
	p.divide()
	for _, sampled := range p.sampled {
		times = append(times, sampled.time)
	}
	return append(times, p.time)
}

func TestSamplesDivideTheTimeThatTheyStandFor(t *testing.T) {
	for name, c := range map[string]struct{ got, want []int64 }{
		"no samples":              {divided(100, true), []int64{100}},
		"cycles":                  {divided(100, false, 3000, 1000), []int64{75, 25, 0}},
		"nearly all in user mode": {divided(1000, true, 720, 240), []int64{750, 250, 0}},
		"much in the kernel":      {divided(1000, true, 300, 100), []int64{300, 100, 600}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestDividedTimeAddsUpExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		weights := make([]int64, random.IntN(9))
		for i := range weights {
			weights[i] = random.Int64N(1 << random.IntN(45))
		}
		whole := random.Int64N(1 << random.IntN(45))
		times := divided(whole, random.IntN(2) == 0, weights...)
		left := whole
		for _, time := range times {
			left -= time
		}
		if left != 0 || slices.Min(times) < 0 {
			t.Fatalf("%d by %v gives %v", whole, weights, times)
		}
	}
}

func TestARowHasItsChiefLineAndMinorFunctionsShareOne(t *testing.T) {
	life := (&plan{}).start(nil, "python", 0, 1000)
	c := &criticalPath{elapsed: 1000 * ms}
	for frames, time := range map[string]int64{
		"t.py submit t.py:1;rt.so copy_in": 400, "t.py submit t.py:2;rt.so copy_in": 100, "t.py submit t.py:2": 200,
		"t.py parse t.py:5;rt.so scan": 110, "t.py parse t.py:5": 160,
		"t.py log t.py:8": 19, "t.py check t.py:9": 11,
	} {
		running := activity{actor: actor{life, life.Process.LastProgram()}, state: observed.Running}
		c.newPart(running, stackOf(strings.Split(frames, ";")...)).time = time * ms
	}
	var result analyzer.Result
	result.Show(c.table(c.holdups()))
	wantRows(t, result, "wall_path", "function line native time",
		"submit | t.py:1 | copy_in | 700", "parse | t.py:5 | 270", "[other functions] | 30")
}
