// Package version says which perfrig this is.
//
// The commit is what a bug report or a stored run needs. A release has it
// stamped in; for any other build from a checkout, Go records it.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// The linker sets these for a release.
var release, commit string

// String is the version, such as v1.2.0. Between tags it ends in the start of the commit.
func String() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(release, moduleVersion(info), "devel")
}

// Long adds the whole commit and the system that the binary is for.
func Long() string {
	info, _ := debug.ReadBuildInfo()
	return String() + "\ncommit " + cmp.Or(commit, recordedCommit(info), "unknown") +
		"\nbuilt with " + runtime.Version() + " for " + runtime.GOOS + "/" + runtime.GOARCH
}

const module = "github.com/perfrig/perfrig"

// moduleVersion also finds perfrig where another program uses it as a library.
func moduleVersion(info *debug.BuildInfo) string {
	if info == nil {
		return ""
	}
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if m.Path == module && m.Version != "(devel)" {
			return m.Version
		}
	}
	return ""
}

func recordedCommit(info *debug.BuildInfo) string {
	if info == nil || info.Main.Path != module {
		return ""
	}
	var revision, changes string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			revision = setting.Value
		case setting.Key == "vcs.modified" && setting.Value == "true":
			changes = "+dirty"
		}
	}
	if revision == "" {
		return ""
	}
	return revision + changes
}
