package mention

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/tools"
)

var pythonName = lazyregexp.New(`^(python|pypy)[\d.]*t?$`)

// Pythons returns the Python interpreters that the command or its scripts name.
func (c Command) Pythons() []string {
	var pythons []string
	for _, path := range c.Paths() {
		if filepath.Base(path) == "activate" {
			path = filepath.Join(filepath.Dir(path), "python")
		}
		if pythonName().MatchString(filepath.Base(path)) && tools.IsExecutable(path) {
			pythons = append(pythons, path)
		}
	}
	return pythons
}

// SitePackages returns the folders in which the command's interpreters keep their packages. For a
// command that names none, they are those of the python3 on its PATH, which it may start unseen.
func (c Command) SitePackages(ctx context.Context) []string {
	pythons := c.Pythons()
	if len(pythons) == 0 {
		pythons = []string{c.Program("python3")}
	}
	const ask = `import site
for folder in site.getsitepackages() + [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE): print(folder)`
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var folders []string
	for _, python := range pythons {
		cmd := exec.CommandContext(ctx, python, "-c", ask)
		cmd.Env, cmd.Dir, cmd.WaitDelay = c.Env, c.Dir, time.Second
		answer, _ := cmd.Output() // a Python that cannot start has no packages
		for line := range strings.Lines(string(answer)) {
			folder := strings.TrimSuffix(line, "\n")
			if filepath.IsAbs(folder) && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// InEnvironment reports whether path lies in a virtual environment, a conda environment
// or node_modules. Those hold other people's code.
func InEnvironment(path string) bool {
	for dir := path; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if IsEnvironment(dir) {
			return true
		}
	}
	return false
}

// IsEnvironment reports whether dir is the root of one.
func IsEnvironment(dir string) bool {
	holds := func(name string) bool { return fresh.Exists(filepath.Join(dir, name)) }
	return holds("pyvenv.cfg") || holds("conda-meta") || filepath.Base(dir) == "node_modules"
}
