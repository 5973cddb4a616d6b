package document

import (
	"fmt"
	"regexp"
	"sort"
	"strings"
)

const unquotedCure = `YAML reads an unquoted {{name}} as a map; put the whole value in quotes, as in "{{name}}"`

// cures go with parts of the YAML library's messages. The first that fits is used.
func cures() [][2]string {
	return [][2]string{
		{"mapping values are not allowed",
			`a value that holds ": " needs quotes, and keys of one map need the same indentation`},
		{"unknown escape", `inside "…" a backslash starts an escape; use '…' instead`},
		{"hexdecimal", `inside "…" a backslash starts an escape; use '…' instead`},
		{"unknown anchor", "a value that starts with * is an alias; put a glob in quotes"},
		{"alphabetic or numeric", "a value that starts with * or & needs quotes"},
		{"cannot start any token", "a value that starts with @, % or ` needs quotes"},
		{"end of stream", "close the quote"},
		{"',' or", "close the bracket, and quote items that hold , [ ] { } or ?"},
		{"expected key", "check the indentation; a value that starts with a quote or a bracket must end with it"},
		{"expected ':'", "write key: value, with a space after the colon"},
		{"control characters", "remove them"},
		{"", "check the indentation and the quotes"},
	}
}

// explain finds the line of a syntax error and its cure. The library often
// names the line where the enclosing block starts, or none, so the line is
// found by trial: it ends the shortest text that fails in the same way.
func explain(source, text string, failure error) error {
	lines := strings.SplitAfter(text, "\n")
	fails := func(text string) bool {
		_, err := decode(text)
		return err != nil && err.Error() == failure.Error()
	}
	upTo := func(last int) string { return strings.Join(lines[:last+1], "") }
	culprit := sort.Search(len(lines)-1, func(i int) bool { return fails(upTo(i)) })

	reference := regexp.MustCompile(`\{\{[^{}\n]*\}\}`)
	withBracesUpTo := func(last int) string {
		return upTo(last) + reference.ReplaceAllString(strings.Join(lines[last+1:], ""), "x")
	}
	if !fails(withBracesUpTo(-1)) {
		culprit = sort.Search(len(lines)-1, func(i int) bool { return fails(withBracesUpTo(i)) })
		return fmt.Errorf("%s:%d: %s", source, culprit+1, unquotedCure)
	}
	if strings.HasPrefix(strings.TrimLeft(lines[culprit], " -"), "\t") {
		return fmt.Errorf("%s:%d: indented with a tab, which YAML forbids; use spaces", source, culprit+1)
	}
	if strings.Contains(strings.Join(lines[max(culprit-1, 0):culprit+1], ""), "\u00a0") {
		if !strings.Contains(lines[culprit], "\u00a0") {
			culprit--
		}
		return fmt.Errorf("%s:%d: %s", source, culprit+1, wideSpaceCure)
	}
	message := regexp.MustCompile(`^yaml: (line \d+: )?`).ReplaceAllString(failure.Error(), "")
	for _, cure := range cures() {
		if strings.Contains(message, cure[0]) {
			message += "; " + cure[1]
			break
		}
	}
	return fmt.Errorf("%s:%d: %s", source, culprit+1, message)
}
