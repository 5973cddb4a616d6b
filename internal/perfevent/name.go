// Package perfevent turns perf's event names into counters of the kernel.
//
// Planning is pure: a Host reads sysfs through an fs.FS and gives the exact
// encodings and groups, so any CPU can be tested anywhere. Only Open and Count
// make system calls. A name that no host could know is an error; an event that
// just this host lacks or denies is a Refusal, and the rest is still counted.
//
// The encodings of the generic events come from hodgesds/perf-utils, and a
// counter is one of its Profilers. Its own constructors cannot start at an
// exec, nor leave out the kernel for an ordinary user, so they are not used.
package perfevent

import (
	"cmp"
	"strings"
)

// Name is an event's name taken apart. "cpu_core/cycles/u" has all three parts.
type Name struct{ PMU, Body, Modifiers string }

const modifierLetters = "ukhIGHpP"

// ParseName splits a name, and gives a generic event its usual spelling. What
// makes no sense stays in Body.
func ParseName(text string) Name {
	name := Name{Body: text}
	if parts := strings.Split(text, "/"); len(parts) == 3 {
		name = Name{PMU: parts[0], Body: parts[1], Modifiers: strings.TrimPrefix(parts[2], ":")}
	} else if at := strings.LastIndexByte(text, ':'); at >= 0 && strings.Trim(text[at+1:], modifierLetters) == "" {
		name = Name{Body: text[:at], Modifiers: text[at+1:]}
	}
	name.Body = cmp.Or(synonyms[name.Body], name.Body)
	return name
}

// String puts the parts together again.
func (n Name) String() string {
	switch {
	case n.PMU != "":
		return n.PMU + "/" + n.Body + "/" + n.Modifiers
	case n.Modifiers != "":
		return n.Body + ":" + n.Modifiers
	}
	return n.Body
}

// synonyms are the second spellings that "perf list" shows.
var synonyms = map[string]string{
	"cpu-cycles":           "cycles",
	"branch-instructions":  "branches",
	"idle-cycles-frontend": "stalled-cycles-frontend",
	"idle-cycles-backend":  "stalled-cycles-backend",
	"faults":               "page-faults",
	"cs":                   "context-switches",
	"migrations":           "cpu-migrations",
}
