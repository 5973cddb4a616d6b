//go:build !amd64 && !arm64

package mmm

// vectorTile returns the best tile of this CPU, and its name.
func vectorTile() (tileFunc, string) { return scalarTile, "scalar" }
