//go:build !linux

package fingerprint

func memoryPolicy() string { return "" }
