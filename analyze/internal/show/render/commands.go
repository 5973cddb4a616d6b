package render

import (
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

const (
	// shellWord may have quoted parts, with spaces in them.
	shellWord = `(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;])+`
	// program takes two more words, which may be its commands.
	program = `(?:perfrig|sudo|git|perf|ps|strace|ulimit)(?: \w` + shellWord + `){0,2}`
	flag    = `-` + shellWord + `(?: (?:[^\s'";-]|'[^']*')(?:` + shellWord + `)?)?`
	// operand is no word of prose: a path, a file, a setting, a range of commits, or something quoted.
	operand  = `(?:[^\s'";]*(?:[/=]|\w\.+\w)|'[^']*')(?:` + shellWord + `)?`
	argument = `(?:--(?: ` + shellWord + `)+|\| ` + shellWord + `|` + flag + `|` + operand + `)`
)

// copied matches what a reader may copy from a sentence into a shell: a command, a flag or a path.
// It errs on the long side, which only keeps a few words of prose on the command's line.
var copied = lazyregexp.New(`(?:^| )((?:(?:` + program + `|` + flag + `)(?: ` + argument + `)*|` + operand + `)\S*)`)

// glue stands for a space at which no line ends. It is one column wide, and from Unicode's private area.
const glue = "\uf8f0"

// instruction is a paragraph that keeps each command in a form that can be pasted.
// One that is too long to hang from the lead gets lines of its own, from the margin.
func (s *screen) instruction(lead, sentence string) {
	hang := strings.Repeat(" ", width(lead))
	var prose string
	flush := func() {
		from := len(s.lines)
		s.paragraph(lead, strings.TrimSpace(prose), plain)
		for i := from; i < len(s.lines); i++ {
			s.lines[i] = strings.ReplaceAll(s.lines[i], glue, " ")
		}
		if len(s.lines) == from && lead != hang {
			s.lines = append(s.lines, strings.TrimRight(lead, " "))
		}
		lead, prose = hang, ""
	}
	done := 0
	for _, match := range copied().FindAllStringSubmatchIndex(sentence, -1) {
		command := sentence[match[2]:match[3]]
		prose += sentence[done:match[2]]
		done = match[3]
		if s.Width == 0 || len(hang)+width(command) <= s.Width {
			prose += strings.ReplaceAll(command, " ", glue)
			continue
		}
		flush()
		s.lines = append(s.lines, continued(command, s.Width)...)
	}
	prose += sentence[done:]
	flush()
}

// continued breaks a command into lines that a shell joins again, between its words where it can.
func continued(command string, room int) []string {
	const mark = `'\` // the most that a line gains
	var lines []string
	for room >= narrowest && width(command) > room {
		end, quote := lastCut(prefix(command, room-len(mark)))
		line, rest := command[:end], command[end:]
		if quote != 0 { // within single quotes, a backslash would be text
			line, rest = line+string(quote), string(quote)+rest
		}
		lines = append(lines, line+`\`)
		command = rest
	}
	return append(lines, command)
}

// lastCut is where the start of a command is best cut, and the quote that is open there.
func lastCut(start string) (end int, quote rune) {
	afterSpace, escaped := 0, false
	for at, r := range start {
		switch {
		case escaped:
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && r == ' ':
			afterSpace = at + 1
		}
	}
	switch {
	case afterSpace > 0:
		return afterSpace, 0
	case escaped:
		return len(start) - 1, quote
	}
	return len(start), quote
}
