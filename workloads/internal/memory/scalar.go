//go:build !arm64

package memory

func scalarSum(a []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4; a = a[4:] {
		s0, s1, s2, s3 = s0+a[0], s1+a[1], s2+a[2], s3+a[3]
	}
	return s0 + s1 + s2 + s3
}

func scalarTriad(a, b, c []float64, factor float64) {
	for i := range a {
		a[i] = b[i] + factor*c[i]
	}
}
