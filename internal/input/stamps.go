package input

import "bytes"

// cursor is the rest of a line. It stands in for a pattern, which would take
// twenty times as long over each line of a large log.
type cursor []byte

// take passes a shape, if the line goes on with it. In a shape 9 is a digit, N a
// number, a a letter, w a name, and _ a run of spaces.
func (c *cursor) take(shape string) bool {
	rest := *c
	for i := range len(shape) {
		n := 0
		switch kind := shape[i]; {
		case len(rest) == 0:
		case kind == 'N' || kind == '_' || kind == 'w':
			for n < len(rest) && belongs(rest[n], kind) {
				n++
			}
		case belongs(rest[0], kind):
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
	if bracket && !at.take("]") || !at.takeGap() && !at.take("\t") {
		return false
	}
	*c = at
	return true
}

// takeLabel passes what docker compose, docker build or kubectl puts first.
func (c *cursor) takeLabel() bool {
	at := *c
	if !at.takeService() && !at.takeAny("#N N.N", "[pod/w/w]") || !at.takeGap() {
		return false
	}
	*c = at
	return true
}

// takeService passes a container's name and its bar. People also put bars into
// the names of zones and threads, so it takes compose's padding or the number
// of a replica to tell.
func (c *cursor) takeService() bool {
	at := *c
	if !at.take("w") || (*c)[0]-'a' >= 26 {
		return false
	}
	name := (*c)[:len(*c)-len(at)]
	if !at.take(" _|") {
		stem := bytes.TrimRight(name, "0123456789")
		if last := stem[len(stem)-1]; len(stem) == len(name) || last != '-' && last != '_' || !at.take(" |") {
			return false
		}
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

// joint is how a logger says that it has split a line.
type joint int

const (
	wholeLine     joint = iota
	continuesLast       // GitLab
	goesOn              // a Kubernetes node's log
)

// unstamped is a line without what loggers put before it, one after another.
func unstamped(line []byte) ([]byte, joint) {
	c := cursor(line)
	for {
		switch {
		case c.takeTime():
			if c.takeAny("99O+", "99E+") {
				return c, continuesLast
			}
			if c.takeAny("stdout P ", "stderr P ") {
				return c, goesOn
			}
			c.takeAny("99O ", "99E ", "stdout F ", "stderr F ", "w w[N]: ") // the stream, or the journal's host and unit
		case !c.takeLabel() && (len(c) < len(line) || !c.takeJob()):
			return c, wholeLine
		}
	}
}
