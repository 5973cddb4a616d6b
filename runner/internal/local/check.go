package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/topology"
	"github.com/perfrig/perfrig/runner/internal/gitstate"
)

// check finds what would fail on this host. The series of a matrix mostly share
// their faults, so each is said once.
func (p *Plan) check() error {
	const mostFaults = 5
	builds := slices.ContainsFunc(p.recipe.Series, func(s resolved.Series) bool { return s.Build != nil })
	var faults []error
	said := map[string]bool{}
	for i := 0; i < len(p.recipe.Series) && len(faults) < mostFaults; i++ {
		series := &p.recipe.Series[i]
		// A hook may still make the program or its input.
		if err := p.checkSeries(series, builds || series.Before != nil); err != nil && !said[err.Error()] {
			said[err.Error()] = true
			faults = append(faults, fmt.Errorf("%s: %w", series.Label(), err))
		}
	}
	return errors.Join(append(faults, p.checkSameOutput(), p.checkHost())...)
}

func (p *Plan) checkSeries(series *resolved.Series, made bool) error {
	if series.Precision > 0 && p.options.Precise == nil {
		return errors.New("a precision needs runner.Options.Precise, such as analyze.Precise")
	}
	if series.Revision != "" && gitstate.Top(series.Dir) == "" {
		return fmt.Errorf("revision needs a git checkout, and %s is in none", series.Dir)
	}
	if info, err := os.Stat(series.Dir); series.Revision == "" && (err != nil || !info.IsDir()) {
		if errors.Is(err, fs.ErrNotExist) && p.buildsElsewhere(series.Dir) {
			return nil // nothing in it can be checked yet
		}
		return fmt.Errorf("dir %s is not a folder", series.Dir)
	}
	if path := within(series.Dir, series.Input); series.Input != "" && !made && series.Revision == "" {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return fmt.Errorf("input %s is not a file", path)
		}
	}
	if series.Stop != nil && launch.SignalNamed(series.Stop.Signal) == 0 {
		return fmt.Errorf("stop: this host has no signal %s", series.Stop.Signal)
	}
	if series.Attach != nil && !series.Attach.All && !launch.Alive(series.Attach.PID) {
		return fmt.Errorf("cannot attach: there is no process %d", series.Attach.PID)
	}
	if _, err := cpusOfCopies(series, nil); err != nil {
		return err
	}
	if err := p.checkPrograms(series, made); err != nil {
		return err
	}
	captures, err := capturesOf(series)
	if err != nil {
		return err
	}
	defer captures.Close()
	given := p.placeholders()
	env := p.environment(series.Env, series.Dir, given)
	return captures.Check(&capture.Execution{
		Command: series.Command.Expand(given), Env: env, Dir: series.Dir, Tool: tool(env, series.Dir),
	})
}

// buildsElsewhere reports whether there is a build that could make the folder.
func (p *Plan) buildsElsewhere(dir string) bool {
	return slices.ContainsFunc(p.recipe.Series, func(s resolved.Series) bool { return s.Build != nil && s.Dir != dir })
}

func (p *Plan) checkPrograms(series *resolved.Series, made bool) error {
	check := func(what string, command resolved.Command, changes resolved.Env, made bool) error {
		if len(command) == 0 {
			return nil
		}
		given := p.placeholders()
		args := command.Expand(given)
		if (made || series.Revision != "") && (strings.Contains(args[0], "/") || changes["PATH"] != nil) {
			return nil
		}
		if strings.HasPrefix(args[0], given.Out) {
			return fmt.Errorf("%s%s cannot exist: %s starts empty, and there is no before hook (one that uses an "+
				"unset optional param is dropped)", what, args[0], given.Out)
		}
		if _, err := launch.Command(args, p.environment(changes, series.Dir, given), series.Dir); err != nil {
			return fmt.Errorf("%s%w", what, err)
		}
		return nil
	}
	var build, services error
	for _, service := range series.AllServices() {
		what := "companion: "
		if service.Measured() {
			what = "service " + service.Name + ": "
		}
		services = errors.Join(services, check(what, service.Command, envOf(series, &service), made))
		if err := checkService(&service); err != nil {
			services = errors.Join(services, fmt.Errorf("%s%w", what, err))
		}
	}
	if series.Build != nil {
		build = check("build: ", series.Build.Command, series.Build.Env, len(p.recipe.Series) > 1)
	}
	return errors.Join(
		build, services,
		check("wrap: ", series.Wrap, series.Env, made),
		check("", series.Command, series.Env, made),
		check("before: ", series.Before, series.Env, made),
		check("after: ", series.After, series.Env, true),
		check("cleanup: ", series.Cleanup, series.Env, true),
	)
}

func checkService(service *resolved.Service) error {
	if launch.SignalNamed(service.Signal) == 0 {
		return fmt.Errorf("this host has no signal %s", service.Signal)
	}
	allowed, _ := topology.Allowed(os.DirFS("/"))
	if lacking := topology.Set(service.CPUs).Minus(allowed); len(lacking) > 0 {
		return fmt.Errorf("cpus names %s, and perfrig may use only %s here", lacking, allowed)
	}
	return nil
}

// placeholders stands for the given names while there is no execution yet.
func (p *Plan) placeholders() resolved.Given {
	return resolved.Given{Out: string(resolved.Out), Perfrig: p.self}
}

func capturesOf(series *resolved.Series) (*capture.Recorder, error) {
	var captures []capture.Capture
	for _, c := range series.Captures {
		captures = append(captures, capture.Capture{Name: c.Name, Options: c.Options})
	}
	return capture.NewRecorder(captures)
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
