//go:build amd64 || arm64

package core

// Each loop runs n times, and n must be at least 1.

func issueLoop(n int64) int64
func addChain(n int64) float64
func addStreams(n int64) float64
func forwardLoop(n int64, cell *int64) int64
func blockedLoop(n int64, cell *int64) int64
func branchLoop(n int64, state, mask, times, plus uint64) (next uint64, hits int64)
func footprint() int64
