package units

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// fileName ends in an extension. A flag is none, whatever its value.
var fileName = lazyregexp.New(`^([^-].*)?[^./-]\.[A-Za-z]\w{0,4}\+*$`)

// Command gives a command line in about room letters. What tells two steps of a build apart is
// neither end of their lines, but the program and the first file that it is given.
func Command(line string, room int) string {
	fits := func(words ...string) bool { return utf8.RuneCountInString(strings.Join(words, " ")) <= room }
	words := strings.Fields(line)
	if len(words) == 0 || fits(words...) {
		return strings.Join(words, " ")
	}
	words[0] = path.Base(words[0])
	if fits(words...) {
		return strings.Join(words, " ")
	}
	for at, word := range words[1:] {
		if takesOtherFile(words[at]) || !fileName().MatchString(word) {
			continue
		}
		if fits(append(slices.Clone(words[:at+2]), "…")...) {
			break
		}
		if !fits(words[0], "…", word) {
			word = path.Base(word)
		}
		return words[0] + " … " + word
	}
	kept := len(words)
	for length, i := 0, 0; i < len(words); i++ {
		length += utf8.RuneCountInString(words[i]) + 1
		if length >= room {
			kept = max(i, 1)
			break
		}
	}
	return strings.Join(words[:kept], " ") + " …"
}

// takesOtherFile reports whether a compiler's flag takes a file that is not its source.
func takesOtherFile(flag string) bool {
	return slices.Contains([]string{"-o", "-MD", "-MMD", "-MF", "-MT", "-MQ", "-include", "-plugin"}, flag)
}
