// Package topdown counts the events behind the top-down tree.
//
// It stores raw counts together with the formulas and constants of this CPU, so
// that analysis needs neither the host nor the vendor's files. A host that
// cannot count is an ordinary case: the record then says why.
package topdown

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/perfrig/perfrig/capture/internal/probe"
)

// Kind describes the capture.
func Kind() probe.Kind {
	return probe.Kind{
		Name: "topdown",
		New: func(given probe.Options) (probe.Capture, error) {
			parsed, err := parseOptions(given)
			if err != nil {
				return nil, err
			}
			return newCapture(parsed)
		},
	}
}

// Depths of the tree. Intel's has six levels.
const (
	builtinLevels = 2
	allLevels     = 9
)

type options struct {
	level                   int
	files, metrics, events  []string
	pipeline, drill, spread bool
}

func parseOptions(given probe.Options) (options, error) {
	var o options
	var paths []string
	err := given.Decode(map[string]any{
		"level": &o.level, "files": &paths, "metrics": &o.metrics, "events": &o.events,
		"pipeline": &o.pipeline, "drill": &o.drill, "spread": &o.spread,
	})
	if err != nil {
		return o, err
	}
	for _, path := range paths {
		o.files = append(o.files, filepath.SplitList(path)...)
	}
	_, levelGiven := given["level"]
	switch {
	case o.level < 0 || o.level > allLevels:
		return o, fmt.Errorf(`option "level": it is from 0 to %d`, allLevels)
	case o.level > builtinLevels && len(o.files) == 0:
		return o, errors.New(`option "level": 1 and 2 are built in; for more, name the vendor's metric and event files in "files"`)
	case o.drill && o.spread:
		return o, errors.New(`options "drill" and "spread" exclude each other`)
	case o.pipeline && len(o.files) > 0:
		return o, errors.New(`option "pipeline" is built in, and takes no "files"`)
	case levelGiven && o.level == 0 && (o.drill || !o.asksForMore()):
		return o, errors.New(`option "level": 0 leaves nothing to count`)
	case levelGiven, o.asksForMore() && !o.drill:
	case len(o.files) > 0:
		o.level = allLevels
	default:
		o.level = builtinLevels
	}
	return o, nil
}

// asksForMore reports whether something beside the tree is wanted.
func (o options) asksForMore() bool { return o.pipeline || len(o.metrics)+len(o.events) > 0 }
