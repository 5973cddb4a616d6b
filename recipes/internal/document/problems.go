package document

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxProblems is as many as one wants to read at a time.
const maxProblems = 10

// Problems gathers faults, so that one attempt shows several.
type Problems struct {
	lines []string
	more  bool
	count int
}

// Addf notes a fault, unless it was noted before.
func (p *Problems) Addf(at Position, format string, args ...any) {
	p.count++
	line := at.String() + ": " + fmt.Sprintf(format, args...)
	switch {
	case slices.Contains(p.lines, line):
	case len(p.lines) == maxProblems:
		p.more = true
	default:
		p.lines = append(p.lines, line)
	}
}

// Any reports whether there is a fault.
func (p *Problems) Any() bool { return len(p.lines) > 0 }

// Count grows with every fault, even a repeated one.
func (p *Problems) Count() int { return p.count }

// Full reports whether further faults would go unshown.
func (p *Problems) Full() bool { return p.more }

// Err returns the faults, one to a line, or nil.
func (p *Problems) Err() error {
	if !p.Any() {
		return nil
	}
	message := strings.Join(p.lines, "\n")
	if p.more {
		message += "\nand more"
	}
	return errors.New(message)
}
