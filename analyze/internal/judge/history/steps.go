package history

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/internal/stats"
)

// The thresholds come from the simulations in the tests.
const (
	// shortest is the fewest points between two steps, and shortestAtEnd at either end. Fewer are spikes.
	shortest      = 5
	shortestAtEnd = 3
	// mostLoss is all that one point can cost a level, in squared sigmas, however far off it lies.
	mostLoss = 9
	// penalty is the loss that a step must save to become a candidate.
	penalty = 12
)

// leastZ is the significance that a candidate needs to stay: 4.3 among 200 points.
// It grows with the number of places at which chance could make a step.
func leastZ(points int) float64 { return math.Sqrt(2 * math.Log(50*float64(points))) }

// findSteps gives the position of the first point after each step. The values are on a
// stats.Scale, and so is least, the smallest change that counts.
//
// Candidates come from the best partition under a loss that a spike cannot dominate. They are
// then tested without any assumption on the shape of the noise, since mixed runners form bands.
func findSteps(values []float64, least float64) []int {
	if len(values) < 2*shortestAtEnd {
		return nil
	}
	sigmas := noise(values, max(least/4, 1e-9))
	p := partition{values, candidates(values, sigmas)}
	p.prune(least)
	p.relocate(sigmas)
	p.prune(least)
	return p.edges[1 : len(p.edges)-1]
}

// noise estimates the sigma at each point from successive differences, which steps hardly touch.
// A stretch gets its own only where that is far from the whole series', being the poorer estimate.
func noise(values []float64, floor float64) []float64 {
	const stretch, reach, farOff = 10, 25, 2
	differences := make([]float64, len(values)-1)
	for i := range differences {
		differences[i] = math.Abs(values[i+1] - values[i])
	}
	sigmaOf := func(differences []float64) float64 { return max(stats.SigmaOfDistances(differences), floor) }
	whole := sigmaOf(differences)
	sigmas := make([]float64, len(values))
	for from := 0; from < len(values); from += stretch {
		sigma := sigmaOf(differences[max(0, from-reach):min(from+stretch+reach, len(differences))])
		if sigma < whole*farOff && sigma > whole/farOff {
			sigma = whole
		}
		for i := from; i < min(from+stretch, len(values)); i++ {
			sigmas[i] = sigma
		}
	}
	return sigmas
}

// levels lists the values at which a segment may lie: the medians of three, thinned to a fraction of the noise.
func levels(values, sigmas []float64) []float64 {
	const most = 400
	var medians []float64
	for i := 2; i < len(values); i++ {
		a, b, c := values[i-2], values[i-1], values[i]
		medians = append(medians, max(min(a, b), min(max(a, b), c)))
	}
	slices.Sort(medians)
	for spacing := slices.Min(sigmas) / 3; ; spacing *= 2 {
		thinned := medians[:1:1]
		for _, median := range medians {
			if median-thinned[len(thinned)-1] > spacing {
				thinned = append(thinned, median)
			}
		}
		if len(thinned) <= most {
			return thinned
		}
	}
}

// candidates gives the edges of the partition with the least loss, 0 and the length among them.
// Dynamic programming over a few levels keeps the time linear in the number of points.
func candidates(values, sigmas []float64) []int {
	n, all := len(values), levels(values, sigmas)
	// For each level, sum is the loss of all points so far, and recent holds its last few values.
	// The best segment at that level which ends here begins at start, and costs base + sum with all before it.
	type level struct {
		sum, base float64
		recent    [shortest + 1]float64
		start     int
	}
	states := make([]level, len(all))
	best, from := make([]float64, n+1), make([]int, n+1) // for the first so many points
	for end := 1; end <= n; end++ {
		best[end] = math.Inf(1)
		for i := range states {
			s := &states[i]
			distance := (values[end-1] - all[i]) / sigmas[end-1]
			s.sum += min(distance*distance, mostLoss)
			s.recent[end%len(s.recent)] = s.sum
			latest := end - shortest
			if end == n {
				latest = end - shortestAtEnd
			}
			for start := max(end-shortest, shortestAtEnd); start <= latest; start++ {
				base := best[start] + penalty - s.recent[start%len(s.recent)]
				if base < s.base {
					s.base, s.start = base, start
				}
			}
			if s.base+s.sum < best[end] {
				best[end], from[end] = s.base+s.sum, s.start
			}
		}
	}
	edges := []int{n}
	for end := n; end > 0; end = from[end] {
		edges = append(edges, from[end])
	}
	slices.Reverse(edges)
	return edges
}
