package bisect

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// history simulates the executions of 64 commits.
type history struct {
	random *rand.Rand
	noise  float64
	// rough adds heavy tails and spikes of up to three times the value.
	rough  bool
	steps  map[int]float64 // the factor by which a commit changes the value
	broken map[int]bool
	drift  float64
}

const commits = 64

func (h *history) execute(commit int) float64 {
	const memory = 0.98 // the host drifts by 5%, over some fifty executions
	h.drift = memory*h.drift + 0.05*math.Sqrt(1-memory*memory)*h.random.NormFloat64()
	scatter := h.random.NormFloat64()
	if h.rough { // Student's t with 4 degrees of freedom, and the same variance
		scatter /= math.Sqrt(h.random.ExpFloat64() + h.random.ExpFloat64())
	}
	value := math.Exp(min(1, 20*h.noise)*h.drift + h.noise*scatter)
	if h.rough && h.random.Float64() < 0.03 {
		value *= 1.2 + 1.8*h.random.Float64()
	}
	for at := range commit + 1 {
		if factor, is := h.steps[at]; is {
			value *= factor
		}
	}
	return value
}

// search goes on to the end, as the runner does.
func (h *history) search() (o outcome, executions, builds int) {
	e := &evidence{commits: commits, tolerance: 1, broken: map[int]string{}}
	built := map[int]bool{}
	for o = e.judge(); o.stage != ""; o = e.judge() {
		built[o.next.older], built[o.next.newer] = true, true
		if h.broken[o.next.older] || h.broken[o.next.newer] {
			for _, commit := range []int{o.next.older, o.next.newer} {
				if h.broken[commit] {
					e.broken[commit] = "it does not build"
				}
			}
			continue
		}
		for range pairsAtOnce(len(e.pairs)) {
			e.pairs = append(e.pairs, pair{o.stage, o.next, h.execute(o.next.older), h.execute(o.next.newer)})
		}
	}
	return o, 2 * len(e.pairs), len(built)
}

func blamed(o outcome) (all []int) {
	for _, step := range o.steps {
		all = append(all, step.newer)
	}
	return all
}

func TestOneSlowdownOfEightPercentIsFoundThroughNoise(t *testing.T) {
	for seed, c := range []struct {
		noise                  float64
		rough                  bool
		trials, right, average int
	}{
		{0, false, 20, 20, 50}, {0.05, false, 200, 196, 210}, {0.05, true, 200, 196, 210},
		{0.15, false, 40, 38, 1400}, {0.15, true, 40, 38, 1400},
	} {
		r := rand.New(rand.NewPCG(1, uint64(seed)))
		var right, covered, executions, builds int
		for range c.trials {
			culprit := 1 + r.IntN(commits-1)
			h := history{random: r, noise: c.noise, rough: c.rough, steps: map[int]float64{culprit: 1.08}}
			o, executed, built := h.search()
			executions, builds = executions+executed, builds+built
			if slices.Equal(blamed(o), []int{culprit}) {
				right++
				if _, low, high := o.steps[0].percent(); low <= 8.001 && high >= 7.999 {
					covered++
				}
			}
		}
		t.Logf("%+v: %d right, %d intervals cover; %d executions and %.1f builds each",
			c, right, covered, executions/c.trials, float64(builds)/float64(c.trials))
		if right < c.right || executions/c.trials > c.average || covered < right*95/100 {
			t.Fail()
		}
	}
}

func TestNobodyIsBlamedWithoutARegression(t *testing.T) {
	const trials = 200
	for seed, noise := range []float64{0, 0.01, 0.05, 0.15} {
		r := rand.New(rand.NewPCG(2, uint64(seed)))
		var blames, executions int
		for trial := range trials {
			h := history{random: r, noise: noise, rough: trial%2 == 0}
			o, executed, _ := h.search()
			blames, executions = blames+min(1, len(o.steps)), executions+executed
		}
		t.Logf("noise %g: %d of %d blamed; %d executions each", noise, blames, trials, executions/trials)
		if blames > trials/100 {
			t.Fail()
		}
	}
}

func TestOtherHistories(t *testing.T) {
	gradual := map[int]float64{}
	for commit := 1; commit < commits; commit++ {
		gradual[commit] = 1.003
	}
	for name, c := range map[string]struct {
		history
		want    []span
		atLeast int // of 20 trials
	}{
		"a speed-up":      {history{noise: 0.03, steps: map[int]float64{40: 0.7}}, []span{{39, 40}}, 20},
		"two alike":       {history{noise: 0.05, steps: map[int]float64{15: 1.08, 45: 1.08}}, []span{{14, 15}, {44, 45}}, 17},
		"large and small": {history{noise: 0.01, steps: map[int]float64{15: 1.1, 45: 2}}, []span{{14, 15}, {44, 45}}, 19},
		"neighbours":      {history{noise: 0.01, steps: map[int]float64{30: 1.3, 31: 1.3}}, []span{{29, 30}, {30, 31}}, 19},
		"broken elsewhere": {
			history{noise: 0.03, steps: map[int]float64{50: 1.2}, broken: map[int]bool{31: true, 32: true, 47: true}},
			[]span{{49, 50}}, 20,
		},
		"broken at the step": {
			history{noise: 0.03, steps: map[int]float64{32: 1.2}, broken: map[int]bool{31: true, 32: true}},
			[]span{{30, 33}}, 20,
		},
		"gradual": {history{noise: 0.002, steps: gradual}, nil, 20},
	} {
		c.random = rand.New(rand.NewPCG(3, 0))
		right, executions, builds := 0, 0, 0
		for range 20 {
			o, executed, built := c.search()
			executions, builds = executions+executed, builds+built
			if slices.EqualFunc(o.steps, c.want, func(step change, want span) bool { return step.span == want }) {
				right++
			}
		}
		t.Logf("%s: %d right; %d executions and %d builds each", name, right, executions/20, builds/20)
		if right < c.atLeast {
			t.Fail()
		}
	}
}
