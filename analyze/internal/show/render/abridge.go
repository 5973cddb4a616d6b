package render

import (
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// abridge shortens to room each name of code in a sentence. Paths and other
// long words stay whole, since they are copied.
func abridge(sentence string, room int) string {
	var out strings.Builder
	for len(sentence) > room {
		name := sentence[:nameLength(sentence)]
		sentence = sentence[len(name):]
		if strings.Contains(name, "::") || strings.ContainsAny(name[1:], "<(") {
			name = abbreviate(name, room)
		}
		out.WriteString(name)
	}
	return out.String() + sentence
}

// nameLength is that of the first word, which goes on through any spaces within
// its template arguments and parameters. It is at least 1.
func nameLength(text string) int {
	const anonymous = "(anonymous namespace)"
	depth, plainEnd := 0, 0
	for at, r := range text {
		switch {
		case r == ' ' && depth == 0:
			return max(at, 1)
		case r == ' ' && plainEnd == 0:
			plainEnd = at
		case (r == '<' || r == '(') && (at > 0 || strings.HasPrefix(text, anonymous)) && !isOperator(text[:at+1]):
			depth++
		case (r == '>' || r == ')') && depth > 0 && !isOperator(text[:at+1]):
			depth--
		}
	}
	if depth > 0 && plainEnd > 0 { // the brackets were none of a name
		return plainEnd
	}
	return len(text)
}

// isOperator reports whether text ends in an angle that is no bracket.
func isOperator(text string) bool {
	for _, sign := range []string{"operator<", "operator<<", "operator>", "operator>>", "->"} {
		if strings.HasSuffix(text, sign) {
			return true
		}
	}
	return false
}

// abbreviate gives up the innermost arguments of a C++ or Rust name before its
// middle, as the page does. A room of 0 is no limit.
func abbreviate(name string, room int) string {
	for depth := 3; depth >= 0 && room > 0 && width(name) > room; depth-- {
		// A function is known without its arguments and those of its class, but a type is not.
		short := withoutArguments(name, depth)
		if depth > 0 || strings.Contains(short, ">::") || strings.HasSuffix(short, "(…)") {
			name = short
		}
	}
	if room > 0 && width(name) > room {
		name = strings.TrimPrefix(name, "void ")
	}
	return shorten(name, room)
}

var brackets = lazyregexp.New(`operator ?(?:<=>|<<=?|>>=?|[<>]=?|->|\(\))|->|[<>()]`)

// withoutArguments empties the lists of template arguments and parameters that
// lie inside depth others. A name whose brackets do not pair up stays as it is.
func withoutArguments(name string, depth int) string {
	var kept strings.Builder
	var open []bool // whether each open bracket begins a list; that of "f (inlined)" does not
	from, lists := 0, 0
	for _, match := range brackets().FindAllStringIndex(name, -1) {
		switch at := match[0]; name[at:match[1]] {
		case "<", "(":
			isList := name[at] == '<' || at > 0 && !strings.ContainsRune(" :<(", rune(name[at-1]))
			open = append(open, isList)
			if isList {
				lists++
				if lists == depth+1 {
					kept.WriteString(name[from : at+1])
					from = at + 1
				}
			}
		case ">", ")":
			if len(open) == 0 {
				return name
			}
			isList := open[len(open)-1]
			open = open[:len(open)-1]
			if isList {
				lists--
				if lists == depth && at > from+1 {
					kept.WriteString("…")
					from = at
				}
			}
		}
	}
	if len(open) > 0 {
		return name
	}
	return kept.String() + name[from:]
}
