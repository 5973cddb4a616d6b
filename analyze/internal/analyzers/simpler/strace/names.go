package strace

import (
	"slices"
	"strings"
)

// role is what a span means for the rounds table.
type role uint8

const (
	unknown role = iota // belongs to its invocation, but does not make that a round
	outside             // the host scheduler's or a user's: no part of any invocation
	hostPhase
	root
	devicePhase
	deviceWall
	orch
	sched
)

// The generations of names, the newest first. What follows the root never changed.
var (
	roots           = []string{"chip.run", "simpler_run", "run_prepared"}
	outsidePrefixes = []string{"node.", "network1.", "network2.", "network3.", "ext.", "host.", "l3."}
)

const deviceWallSuffix = ".runner_run.device_wall"

// spanName is a name as decoded, with its role.
type spanName struct {
	text string
	role role
}

func (r role) onDevice() bool { return r >= devicePhase }

// isConcurrent is true of the orchestrator and the schedulers, which run at the same time.
func (r role) isConcurrent() bool { return r == orch || r == sched }

func roleOf(name string) role {
	if slices.ContainsFunc(outsidePrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return outside
	}
	for _, prefix := range roots {
		suffix, found := strings.CutPrefix(name, prefix)
		switch {
		case !found:
		case suffix == "":
			return root
		case suffix == deviceWallSuffix:
			return deviceWall
		case suffix == deviceWallSuffix+".orch":
			return orch
		case suffix == deviceWallSuffix+".sched":
			return sched
		case strings.HasPrefix(suffix, deviceWallSuffix+"."):
			return devicePhase
		case suffix[0] == '.':
			return hostPhase
		}
	}
	return unknown
}

func lastComponent(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// parentName is the name without its last component.
func parentName(name string) string {
	return name[:max(0, strings.LastIndexByte(name, '.'))]
}
