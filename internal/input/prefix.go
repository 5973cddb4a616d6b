package input

import (
	"bytes"
	"regexp"
	"sync"
)

var figures = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` *[0-9]+`) })

// UnknownPrefix is what some logger seems to have put before every line of a
// head, as the first has it: the same words, but for their figures.
func UnknownPrefix(head []byte) string {
	const longest = 80
	lines := bytes.Split(head, []byte("\n"))
	if lines = lines[:len(lines)-1]; len(lines) < 2 { // the last may be cut
		return ""
	}
	shape := func(text []byte) []byte { return figures().ReplaceAll(text, []byte("0")) }
	shapes := make([][]byte, len(lines))
	for i, line := range lines {
		shapes[i] = shape(line[:min(len(line), 2*longest)])
	}
	found := ""
	for i, c := range lines[0][:min(len(lines[0]), longest)] {
		prefix := lines[0][:i+1]
		if c != ' ' && c != '\t' && c != ':' || !bytes.ContainsAny(prefix, ":|]") || bytes.ContainsAny(prefix, `"{`) {
			continue
		}
		wanted := bytes.TrimRight(shape(prefix), " ")
		for _, line := range shapes {
			if !bytes.HasPrefix(line, wanted) {
				return found
			}
		}
		found = string(prefix)
	}
	return found
}
