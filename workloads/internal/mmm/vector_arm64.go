package mmm

// vectorTile returns the best tile of this CPU, and its name.
func vectorTile() (tileFunc, string) { return neonTile, "neon" }

//go:noescape
func neonTile(c, a, panel []float64, stride int)
