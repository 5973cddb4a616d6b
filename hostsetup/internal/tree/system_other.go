//go:build !linux

package tree

import "os"

func kernelFileSystem(*os.Root, string) bool { return false }

func readOnly(*os.Root, string) bool { return false }

func syncFileSystems() {}

func pin(int, []int) error { return nil }
