package self

import (
	"runtime/debug"
	"testing"
)

func TestOnlyThisModulesProgramsStandInForPerfrig(t *testing.T) {
	for path, want := range map[string]bool{
		"github.com/perfrig/perfrig/cmd/perfrig":      false,
		"github.com/perfrig/perfrig/cmd/perfrig.test": false,
		"github.com/perfrig/perfrig-extras/cmd/tool":  true,
		"example.com/app.test":                        true,
		"command-line-arguments":                      true,
	} {
		if got := isForeign(&debug.BuildInfo{Path: path}); got != want {
			t.Errorf("%s: foreign is %v", path, got)
		}
	}
}
