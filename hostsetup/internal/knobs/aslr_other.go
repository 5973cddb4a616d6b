//go:build !linux

package knobs

func canDisableASLR() error { return lacks("it needs Linux") }
