package allocations

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/input"
)

// installation is the two parts of heaptrack that do the work.
type installation struct {
	library, interpreter string
}

// locate reads their places from the heaptrack script, where each distribution
// fills in its own.
func locate(e *probe.Execution) (installation, error) {
	cmd := e.Tool(context.Background(), "heaptrack")
	if cmd.Err != nil {
		return installation{}, cmd.Err
	}
	script, err := filepath.EvalSymlinks(cmd.Path)
	if err != nil {
		return installation{}, err
	}
	text := input.Head(script, 64<<10)
	part := func(variable, name string) (string, error) {
		folder := regexp.MustCompile(`(?m)^` + variable + `="(.+)"`).FindSubmatch(text)
		if folder == nil {
			return "", fmt.Errorf("%s does not say where %s is; install the package heaptrack", script, name)
		}
		path := filepath.Join(filepath.Dir(script), string(folder[1]), name)
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("%s is missing; install the package heaptrack", path)
		}
		return path, nil
	}
	var found installation
	if found.library, err = part("LIB_REL_PATH", "libheaptrack_preload.so"); err != nil {
		return found, err
	}
	found.interpreter, err = part("LIBEXEC_REL_PATH", "heaptrack_interpret")
	return found, err
}
