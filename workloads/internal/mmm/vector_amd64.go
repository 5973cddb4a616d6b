package mmm

import "golang.org/x/sys/cpu"

// vectorTile returns the best tile of this CPU, and its name.
func vectorTile() (tileFunc, string) {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return avx2Tile, "avx2"
	}
	return scalarTile, "scalar"
}

//go:noescape
func avx2Tile(c, a, panel []float64, stride int)
