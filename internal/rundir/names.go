package rundir

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/resolved"
)

var latest = lazyregexp.New(`^latest(?:~(\d{1,9}))?$`)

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
	parts := latest().FindStringSubmatch(name)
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

// Slug makes any text fit for a file name.
func Slug(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
	if len(words) == 0 {
		return "run"
	}
	slug := strings.Join(words, "-")
	return strings.TrimRight(slug[:min(len(slug), 60)], "-")
}

// Folder names the folder of an execution, from the run directory.
func Folder(id int, key resolved.Key) string {
	return path.Join(ExecutionsDir, fmt.Sprintf("%04d-%s", id, Slug(key.Label())))
}

// HookLog names the log of an execution's before or after hook, from the run directory.
func HookLog(id int, hook string) string { return fmt.Sprintf("%s/%04d-%s.log", HooksDir, id, hook) }
