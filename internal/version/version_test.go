package version

import (
	"runtime/debug"
	"testing"
)

func TestVersionAndCommitComeFromTheBuild(t *testing.T) {
	checkout := func(modified string) []debug.BuildSetting {
		return []debug.BuildSetting{{Key: "vcs.revision", Value: "0123abc"}, {Key: "vcs.modified", Value: modified}}
	}
	for name, c := range map[string]struct {
		info            *debug.BuildInfo
		version, commit string
	}{
		"no information": {},
		"no checkout":    {info: &debug.BuildInfo{Main: debug.Module{Path: module, Version: "(devel)"}}},
		"clean checkout": {&debug.BuildInfo{Main: debug.Module{Path: module, Version: "v1.2.0"}, Settings: checkout("false")}, "v1.2.0", "0123abc"},
		"with changes":   {&debug.BuildInfo{Main: debug.Module{Path: module, Version: "v1.2.0+dirty"}, Settings: checkout("true")}, "v1.2.0+dirty", "0123abc+dirty"},
		"as a library": {&debug.BuildInfo{
			Main: debug.Module{Path: "example.com/app", Version: "v9.0.0"}, Settings: checkout("false"),
			Deps: []*debug.Module{{Path: "example.com/other", Version: "v3.0.0"}, {Path: module, Version: "v1.1.0"}},
		}, "v1.1.0", ""},
	} {
		if version, commit := moduleVersion(c.info), recordedCommit(c.info); version != c.version || commit != c.commit {
			t.Errorf("%s: version %q and commit %q, want %q and %q", name, version, commit, c.version, c.commit)
		}
	}
}
