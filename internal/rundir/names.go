package rundir

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

var latest = regexp.MustCompile(`^latest(?:~(\d{1,9}))?$`)

// Locate turns the name of a run into its folder: latest, latest~1, or a
// folder's name under DefaultRoot. A path that exists, or a name that is no
// run's, comes back as it is.
func Locate(name string) (string, error) {
	if _, err := os.Stat(name); err == nil {
		if filepath.Base(name) == ManifestFile && IsRun(filepath.Dir(name)) {
			return filepath.Dir(name), nil
		}
		return name, nil
	}
	parts := latest.FindStringSubmatch(name)
	if parts == nil {
		if dir := filepath.Join(DefaultRoot, name); IsRun(dir) {
			return dir, nil
		}
		return name, nil
	}
	back, _ := strconv.Atoi(parts[1]) // none means 0
	entries, err := List(DefaultRoot)
	switch {
	case err != nil:
		return "", err
	case len(entries) == 0:
		return "", fmt.Errorf("no runs under ./%s: name a path, or make a run with: perfrig run demo", DefaultRoot)
	case back >= len(entries):
		return "", fmt.Errorf("%s: ./%s goes back only to latest~%d", name, DefaultRoot, len(entries)-1)
	}
	return entries[back].Dir, nil
}
