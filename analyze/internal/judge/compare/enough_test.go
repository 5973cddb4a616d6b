package compare

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/perfrig/perfrig/internal/resolved"
)

func TestAPrecisionCoversOwnFiguresAndLimitedMetrics(t *testing.T) {
	steady, noisy := around(100, 0.1), around(100, 10)
	for name, c := range map[string]struct {
		run      *madeRun
		settings Settings
		want     bool
	}{
		"all steady":            {runOf(figures{&wallTime: steady, &rate: steady}), plain(), true},
		"a noisy own figure":    {runOf(figures{&wallTime: steady, &rate: noisy}), plain(), false},
		"a noisy other metric":  {runOf(figures{&wallTime: steady, &cpuTime: noisy}), plain(), true},
		"that metric, limited":  {runOf(figures{&wallTime: steady, &cpuTime: noisy}), limited("cpu:max=1s"), false},
		"memory under the gate": {runOf(figures{&wallTime: steady, &peakRSS: noisy}), gated(), false},
		"a noisy wall time":     {runOf(figures{&wallTime: noisy, &rate: steady}), plain(), false},
		"one that is arbitrary": {runOf(figures{&wallTime: noisy, &rate: steady}).selfTimed(), plain(), true},
		"a noisy change": {
			runOf(figures{&wallTime: steady, &rate: steady}, figures{&wallTime: steady, &rate: noisy}), plain(), false,
		},
		"noise that pairs share": {
			runOf(figures{&wallTime: steady, &rate: noisy}, figures{&wallTime: steady, &rate: noisy}), plain(), true,
		},
	} {
		if got := Precise(c.run.measurements, resolved.CleanPass, 1, c.settings); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRoundsGoOnWhileTheyCouldDecideALimit(t *testing.T) {
	usual := figures{&wallTime: flat(100), &peakRSS: flat(100)}
	for name, c := range map[string]struct {
		candidate figures
		want      bool
	}{
		"met":                     {usual, true},
		"open":                    {figures{&wallTime: around(105, 20), &peakRSS: flat(100)}, false},
		"open, but another fails": {figures{&wallTime: around(105, 20), &peakRSS: flat(200)}, true},
	} {
		if got := Decided(nil, runOf(usual, c.candidate).measurements, resolved.CleanPass, gated()); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// sent is a baseline as another host gets it.
func sent(t *testing.T, baseline, candidate *madeRun) []*Measurement {
	text, err := json.Marshal(Digests(baseline.measurements))
	var digests []Digest
	if err != nil || json.Unmarshal(text, &digests) != nil {
		t.Fatal(err, string(text))
	}
	return Baselines(digests, candidate.measurements[0])
}

func TestNoRoundsAreAddedAgainstABaselineThatIsTooNoisy(t *testing.T) {
	candidate := runOf(figures{&wallTime: around(105, 20)})
	for spread, want := range map[float64]bool{1: false, 30: true} {
		baselines := sent(t, runOf(figures{&wallTime: around(100, spread)}), candidate)
		if got := Decided(baselines, candidate.measurements, resolved.CleanPass, gated()); got != want {
			t.Errorf("a baseline of 100 ± %g: got %v", spread, got)
		}
	}
}

func TestADigestGivesTheIntervalOfTheWholeBaseline(t *testing.T) {
	baseline := runOf(figures{&wallTime: {90, 91, 97, 104, 140}})
	candidate := runOf(figures{&wallTime: around(120, 5)})
	interval := func(baselines []*Measurement) (low, high float64) {
		c := comparePairs([]match{{baselines[0], candidate.measurements[0]}}, plain())[0].changes[0]
		return c.Low, c.High
	}
	low, high := interval(sent(t, baseline, candidate))
	wantLow, wantHigh := interval(baseline.measurements)
	if math.Abs(low-wantLow)+math.Abs(high-wantHigh) > 1e-9 {
		t.Errorf("got %g to %g, want %g to %g", low, high, wantLow, wantHigh)
	}
}

func TestAPrecisionCoversAStoppedWorkloadsWallTimeIfThereIsNothingElse(t *testing.T) {
	bare, reporting := figures{&wallTime: around(100, 20)}, figures{&wallTime: around(100, 20), &rate: flat(5)}
	if Precise(runOf(bare).stopped().measurements, "clean", 2, plain()) {
		t.Error("a noisy wall time counts as precise")
	}
	if !Precise(runOf(reporting).stopped().measurements, "clean", 2, plain()) {
		t.Error("wall time holds up a precise figure of the workload's own")
	}
	findings := findingsOf(Variants(runOf(bare, bare).stopped().measurements, plain()))
	if len(findings) != 1 || findings[0].Code != "not_compared" {
		t.Errorf("nothing says why there is no verdict: %v", findings)
	}
}
