package timetrace

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// readLogs reads the ninja logs that may speak of the tree's traces. A copy of a
// log under another name counts only if there is no .ninja_log.
func (t *tree) readLogs() (logs []*steps, faults error) {
	files := lists.Filter(t.logs, func(file *analyzer.File) bool {
		return file.Named || path.Base(input.Unpacked(file.Name)) == buildtree.NinjaLog
	})
	if len(files) == 0 {
		files = t.logs
	}
	for _, file := range files {
		s, err := t.readSteps(file)
		faults = errors.Join(faults, err)
		if s != nil {
			logs = append(logs, s)
		}
	}
	return logs, faults
}

// ownLog picks the log of the build that wrote the units' traces. Logs below it
// belong to projects that its steps build, so their time is in it already.
// Builds side by side have a clock each, and no elapsed time together.
func (t *tree) ownLog(logs []*steps, traced []*unit) (*steps, error) {
	own := lists.Filter(logs, func(s *steps) bool {
		// The capture stores only its own build's logs.
		return len(traced) == 0 || s.file.Named || t.Record != nil || slices.ContainsFunc(traced, s.compiled)
	})
	outermost := lists.Filter(own, func(inner *steps) bool {
		isAbove := func(s *steps) bool { return s.folder != inner.folder && s.holds(inner.folder) }
		return !slices.ContainsFunc(own, isAbove)
	})
	switch len(outermost) {
	case 0:
		return nil, nil
	case 1:
		return outermost[0], nil
	}
	names := lists.Map(outermost, func(s *steps) string { return t.name(s.file) })
	return nil, fmt.Errorf("%s are the logs of separate builds", units.List(names, listed))
}

// holds reports whether a name of the tree is under the build's folder.
func (s *steps) holds(name string) bool {
	return s.folder == "." || strings.HasPrefix(name, s.folder+"/")
}

// compiled reports whether a step of the log made a unit. If the log does not name
// its object, as with a project that a step builds, it must have begun during the run.
func (s *steps) compiled(u *unit) bool {
	const fileTimeSlack = int64(2 * time.Second) // of the coarsest file systems
	if _, isNamed := s.traces[input.Unpacked(u.name)]; isNamed {
		// The times of a zip archive may be those of another zone.
		return u.began < s.file.ModTime.UnixNano()+fileTimeSlack || s.ranAt(u.began)
	}
	if s.Origin == 0 || u.began == 0 {
		return s.holds(u.name) && len(s.traces) == 0
	}
	return s.holds(u.name) && s.ranAt(u.began)
}

// ranAt reports whether the run was under way at a Unix time.
func (s *steps) ranAt(time int64) bool {
	return s.Origin > 0 && time > s.Origin-clockSlack && time < s.Origin+s.Steps[0].End+s.Elapsed
}
