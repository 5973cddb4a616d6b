// Package version says which perfrig this is.
package version

import "runtime/debug"

// String is the module's version. For a build from a checkout, Go derives that
// from the commit.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
