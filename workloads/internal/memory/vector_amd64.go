package memory

import "golang.org/x/sys/cpu"

func sum(a []float64) float64 {
	if cpu.X86.HasAVX {
		return avxSum(a)
	}
	return scalarSum(a)
}

func triad(a, b, c []float64, factor float64) {
	if cpu.X86.HasAVX {
		avxTriad(a, b, c, factor)
	} else {
		scalarTriad(a, b, c, factor)
	}
}

//go:noescape
func avxSum(a []float64) float64

//go:noescape
func avxTriad(a, b, c []float64, factor float64)
