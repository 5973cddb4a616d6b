//go:build !amd64 && !arm64

package memory

func sum(a []float64) float64 { return scalarSum(a) }

func triad(a, b, c []float64, factor float64) { scalarTriad(a, b, c, factor) }
