package pack

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// mask replaces names where they stand as whole words.
type mask struct {
	names   []string // the longest first
	aliases map[string]string
	counts  map[string]int
	// spellings are other forms of the names, each with its alias.
	spellings [][2]string
	home      *regexp.Regexp    // a home folder, up to its owner, who is the group
	strangers map[string]string // aliases of owners that the run does not know
	addresses *addresses
}

func isWordByte(b byte) bool {
	return b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}

// apply masks a line. Addresses come last, since a host may be named by one.
func (m *mask) apply(line []byte) []byte {
	return m.addresses.apply(m.maskNames(m.maskStrangers(line)))
}

// maskStrangers replaces the owners of home folders that only a log or a trace tells of.
func (m *mask) maskStrangers(line []byte) []byte {
	if !bytes.Contains(line, []byte("/home/")) && !bytes.Contains(line, []byte("/Users/")) {
		return line
	}
	return m.home.ReplaceAllFunc(line, func(path []byte) []byte {
		at := bytes.LastIndexByte(path, '/') + 1
		owner := string(path[at:])
		if m.aliases[owner] != "" || isStructural(owner) {
			return path
		}
		if m.strangers[owner] == "" {
			m.strangers[owner] = m.newAlias("user")
		}
		return slices.Concat(path[:at], []byte(m.strangers[owner]))
	})
}

// maskNames tries names only where a word starts, and never within an alias that it has written.
func (m *mask) maskNames(line []byte) []byte {
	present := slices.DeleteFunc(slices.Clone(m.names), func(name string) bool { return !bytes.Contains(line, []byte(name)) })
	if len(present) == 0 {
		return line
	}
	masked := make([]byte, 0, len(line))
	for at := 0; at < len(line); {
		found := -1
		if startsWord(line[:at]) {
			found = slices.IndexFunc(present, func(name string) bool { return standsAt(line, at, name) })
		}
		if found < 0 {
			masked, at = append(masked, line[at]), at+1
		} else {
			masked, at = append(masked, m.aliases[present[found]]...), at+len(present[found])
		}
	}
	return masked
}

// startsWord knows JSON's escapes, and the colours of a terminal.
func startsWord(before []byte) bool {
	n := len(before)
	switch {
	case n == 0:
		return true
	case !isWordByte(before[n-1]):
		return (n-len(bytes.TrimRight(before, `\`)))%2 == 0 // else it is the letter of an escape
	case before[n-1] == 'm':
		return bytes.HasSuffix(bytes.TrimRight(before[:n-1], "0123456789;"), []byte("["))
	}
	return n > 1 && before[n-2] == '\\' || n > 5 && string(before[n-6:n-4]) == `\u`
}

// standsAt leaves a key of JSON alone if it may belong to a format: if the name
// is only a part of it, or is a plain word.
func standsAt(line []byte, at int, name string) bool {
	rest, found := bytes.CutPrefix(line[at:], []byte(name))
	if !found || len(rest) > 0 && isWordByte(rest[0]) {
		return false
	}
	isWord := func(r rune) bool { return r == '_' || r < 0x80 && isWordByte(byte(r)) }
	isKey := bytes.HasSuffix(bytes.TrimRightFunc(line[:at], isWord), []byte(`"`)) && bytes.HasPrefix(bytes.TrimLeftFunc(rest, isWord), []byte(`":`))
	isWhole := bytes.HasSuffix(line[:at], []byte(`"`)) && bytes.HasPrefix(rest, []byte(`"`))
	if !isKey {
		return !isWhole || !isChoice(line[:at], name)
	}
	return isWhole && strings.ContainsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
}

// isChoice reports whether a word is the value of a JSON key by which a run is
// analyzed. A user called max must not change what "reduce": "max" gives.
func isChoice(before []byte, word string) bool {
	before = bytes.TrimRight(before, `": `)
	key := before[bytes.LastIndexByte(before, '"')+1:]
	return slices.Contains(strings.Fields(map[string]string{
		"reduce": "last first mean median min max sum", "better": "lower higher", "order": "fixed interleaved", "unit": "ns us ms s B",
	}[string(key)]), word)
}
