//go:build !amd64 && !arm64

package core

// These only let the package compile: supported refuses to run them.
var (
	issueLoop                func(n int64) int64
	addChain, addStreams     func(n int64) float64
	forwardLoop, blockedLoop func(n int64, cell *int64) int64
	branchLoop               func(n int64, state, mask, times, plus uint64) (uint64, int64)
	footprint                func() int64
)
