package symbols

import (
	"slices"
	"strings"
)

// Line is a place in the source. It is zero where that is not known.
type Line struct {
	File   string `json:"file"`
	Number int    `json:"line"`
}

// inlinedAt lists the functions that were inlined at an offset of f's module, innermost first.
func (f *Function) inlinedAt(offset uint64) []string {
	m := f.module
	names, known := m.Inlined[offset]
	if !known && m.image != nil {
		names = m.image.inlined(f.addressOf(offset))
		if len(names) > 0 {
			m.Inlined[offset] = names
		}
	}
	return names
}

// linesAt gives a line for each function of inlinedAt, and then f's own. Where
// a run has stored only one line for them all, that is f's, as in a report.
func (f *Function) linesAt(offset uint64) []Line {
	m := f.module
	inlined := len(f.inlinedAt(offset))
	if inlined > 0 && m.image != nil {
		m.InlinedLines[offset] = m.image.lines(f.addressOf(offset))
	}
	if lines := m.InlinedLines[offset]; len(lines) == inlined+1 {
		return lines
	}
	return append(make([]Line, inlined), f.Line(offset))
}

// Line gives the source line at an offset of f's module, as UsersLine picks it.
func (f *Function) Line(offset uint64) Line {
	m := f.module
	line, known := m.Lines[offset]
	if !known && m.image != nil {
		line = UsersLine(m.image.lines(f.addressOf(offset)))
		if line.Number > 0 {
			m.Lines[offset] = line
		}
	}
	return line
}

// UsersLine picks among the lines of one instruction, which go from the innermost
// inlined function outwards. Code from the system's headers or Rust's library
// counts for the line that uses it.
func UsersLine(lines []Line) Line {
	for _, line := range lines {
		if line.Number > 0 && !isSystemSource(line.File) {
			return line
		}
	}
	return lines[len(lines)-1]
}

func isSystemSource(path string) bool {
	roots := []string{"/usr/include/", "/usr/lib/", "/rustc/", "/rust/deps/"}
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path, root) }) ||
		strings.Contains(path, "/include/c++/") || strings.Contains(path, "/lib/rustlib/")
}
