// Package self finds the perfrig program, which recipes and other hosts run.
//
// A program that only imports perfrig's packages has none of its commands, and
// must not be started in its place.
package self

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
)

const module = "github.com/perfrig/perfrig"

// Perfrig gives this program if it is perfrig, and else the one in PATH. Beside
// an error it gives the bare name, for a caller that may never run it.
func Perfrig() (string, error) {
	const name = "perfrig"
	if info, ok := debug.ReadBuildInfo(); ok && isForeign(info) {
		path, err := exec.LookPath(name)
		if err != nil {
			return name, errors.New("this needs the perfrig program, and there is none in PATH")
		}
		return path, nil
	}
	path, err := os.Executable()
	if err != nil {
		return name, fmt.Errorf("cannot find perfrig's own program: %w", err)
	}
	return path, nil
}

// isForeign goes by the main package, since a test binary lists no dependencies.
func isForeign(info *debug.BuildInfo) bool { return !strings.HasPrefix(info.Path, module+"/") }
