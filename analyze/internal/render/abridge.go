package render

import "strings"

// abridge shortens to room each name of code in a sentence. Paths and other
// long words stay whole, since they are copied.
func abridge(sentence string, room int) string {
	var out strings.Builder
	for len(sentence) > room {
		name := sentence[:nameLength(sentence)]
		sentence = sentence[len(name):]
		if strings.Contains(name, "::") || strings.ContainsAny(name[1:], "<(") {
			name = shorten(name, room)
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
