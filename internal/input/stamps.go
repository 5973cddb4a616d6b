package input

import "bytes"

// cursor is the rest of a line. It stands in for a pattern, which would take
// twenty times as long over each line of a large log.
type cursor []byte

// take passes a shape, if the line goes on with it. In a shape 9 is a digit, N a
// number, a a letter, w a name that starts in lower case, and _ a run of spaces.
func (c *cursor) take(shape string) bool {
	rest := *c
	for i := range len(shape) {
		n := 0
		switch kind := shape[i]; {
		case len(rest) == 0:
		case kind == 'N' || kind == '_' || kind == 'w' && rest[0]-'a' < 26:
			for n < len(rest) && belongs(rest[n], kind) {
				n++
			}
		case kind != 'w' && belongs(rest[0], kind):
			n = 1
		}
		if n == 0 {
			return false
		}
		rest = rest[n:]
	}
	*c = rest
	return true
}

func belongs(c, kind byte) bool {
	switch kind {
	case '9', 'N':
		return c-'0' < 10
	case 'a':
		return c|0x20-'a' < 26
	case 'w':
		return c|0x20-'a' < 26 || c-'0' < 10 || c == '-' || c == '_' || c == '.'
	case '_':
		return c == ' '
	}
	return c == kind
}

func (c *cursor) takeAny(shapes ...string) bool {
	for _, shape := range shapes {
		if c.take(shape) {
			return true
		}
	}
	return false
}

// takeTime passes a time of day with or without its date and brackets, as
// GitHub Actions, GitLab, Jenkins, docker, kubectl, journalctl and ts write it.
func (c *cursor) takeTime() bool {
	at := *c
	at.take("\ufeff") // each step of a GitHub log starts with one
	bracket := at.take("[")
	if !at.take("9999999999.999999") { // ts %.s; perf stat's intervals have nine decimals
		at.takeAny("9999-99-99T", "9999-99-99 ", "aaa_N ")
		if !at.take("99:99:99") {
			return false
		}
		at.takeAny(".N", ",N")
		at.takeAny("Z", "+99:99", "-99:99", "+9999", "-9999")
	}
	if bracket && !at.take("]") || !at.takeGap() {
		return false
	}
	*c = at
	return true
}

// takeLabel passes what docker compose or docker build puts first.
func (c *cursor) takeLabel() bool {
	at := *c
	if !at.takeAny("w_|", "#N N.N") || !at.takeGap() {
		return false
	}
	*c = at
	return true
}

func (c *cursor) takeGap() bool { return len(*c) == 0 || c.take(" ") }

// takeJob passes the job and step before the time in the output of gh run view --log.
func (c *cursor) takeJob() bool {
	const longest = 300
	at := *c
	for range 2 {
		tab := bytes.IndexByte(at[:min(len(at), longest)], '\t')
		if tab < 0 {
			return false
		}
		at = at[tab+1:]
	}
	if !at.takeTime() {
		return false
	}
	*c = at
	return true
}

// unstamped is a line without what loggers put before it, one after another.
// GitLab marks a line that continues the one before.
func unstamped(line []byte) (rest []byte, continues bool) {
	c := cursor(line)
	for {
		switch {
		case c.takeTime():
			if c.takeAny("99O+", "99E+") {
				return c, true
			}
			c.takeAny("99O ", "99E ", "w w[N]: ") // GitLab's stream; the journal's host and unit
		case !c.takeLabel() && (len(c) < len(line) || !c.takeJob()):
			return c, false
		}
	}
}
