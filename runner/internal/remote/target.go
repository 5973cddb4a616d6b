package remote

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Target is a value of --on.
type Target struct {
	Slurm bool
	Name  string // a destination of ssh, or a partition
}

func (t Target) String() string {
	if t.Slurm {
		return "slurm:" + t.Name
	}
	return "ssh:" + t.Name
}

// Host is the name that the target's machine has in a run.
func (t Target) Host() string {
	if t.Name == rundir.LocalHost {
		return t.String()
	}
	return strings.TrimPrefix(t.Name, "ssh://")
}

// ParseTargets reads the values of --on: hosts, or a single partition.
func ParseTargets(given []string) ([]Target, error) {
	var targets []Target
	for _, text := range given {
		kind, name, _ := strings.Cut(text, ":")
		target := Target{Slurm: kind == "slurm", Name: name}
		if kind == "ssh" && strings.HasPrefix(name, "//") {
			target.Name = text
		}
		switch {
		case kind != "ssh" && kind != "slurm" || name == "":
			return nil, fmt.Errorf("--on takes ssh:HOST or slurm:PARTITION, not %q", text)
		case !target.plain():
			return nil, fmt.Errorf("--on %q: that is no name of a host or partition; "+
				"options belong in ssh's configuration, or in --sbatch", text)
		case slices.Contains(targets, target):
			return nil, fmt.Errorf("--on %s is given twice", text)
		case target.Slurm && len(given) > 1:
			return nil, errors.New("--on slurm: stands alone; for several partitions, write slurm:A,B")
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// plain refuses what could be read as an option, also by a ProxyCommand, into
// whose shell command ssh puts the host and the user.
func (t Target) plain() bool {
	punctuation := "._-+@:/%[]"
	if t.Slurm {
		punctuation = "._-+,"
	}
	for _, part := range strings.FieldsFunc(t.Name, func(r rune) bool { return strings.ContainsRune("@/[", r) }) {
		if part[0] == '-' {
			return false
		}
	}
	return !strings.ContainsFunc(t.Name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}
