package memory

func sum(a []float64) (total float64) {
	var lanes [16]float64
	neonSum(a, &lanes)
	for _, lane := range lanes {
		total += lane
	}
	return total
}

//go:noescape
func neonSum(a []float64, lanes *[16]float64)

//go:noescape
func triad(a, b, c []float64, factor float64)
