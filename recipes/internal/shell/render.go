package shell

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

var (
	harmless     = lazyregexp.New(`^[\w@%+=:,./-]+$`)
	openVariable = lazyregexp.New(`\$\w+$`)
)

// renderer writes a script with its values in place.
type renderer struct {
	assignments []string
}

func (s *script) render() (string, error) {
	places := s.places()
	var r renderer
	var texts []string
	var slots []int
	eachPart(s.text, func(text string) { texts = append(texts, text) }, func(slot int) { slots = append(slots, slot) })

	var out strings.Builder
	for i, slot := range slots {
		before, after, here := texts[i], texts[i+1], places[slot]
		if strings.HasPrefix(after, "<") || strings.HasPrefix(after, ">") {
			here.argument = false // digits would name a file descriptor
		}
		value, err := r.value(s.slots[slot], here)
		if err != nil {
			return "", err
		}
		if here.quoting == literalHereDocument && endsDocument(out.String()+before, value, after, here.delimiter) {
			return "", fmt.Errorf("the value %q would end its here-document; choose another delimiter than %s",
				value, here.delimiter)
		}
		out.WriteString(sealed(before, here.quoting) + value)
	}
	out.WriteString(texts[len(slots)])
	return strings.Join(append(r.assignments, out.String()), "; "), nil
}

// sealed keeps the end of the author's text from acting on the value after it.
func sealed(text string, q quoting) string {
	if q != bare && q != doubleQuotes && q != hereDocument {
		return text
	}
	endsInOdd := func(text, character string) bool { return (len(text)-len(strings.TrimRight(text, character)))%2 == 1 }
	switch {
	case endsInOdd(text, `\`):
		return text + `\`
	case endsInOdd(text, "$") && !endsInOdd(text[:len(text)-1], `\`):
		return text[:len(text)-1] + `\$`
	case q != hereDocument && openVariable().MatchString(text):
		return text + `""`
	}
	return text
}

func endsDocument(before, value, after, delimiter string) bool {
	after, _, _ = strings.Cut(after, "\n")
	for line := range strings.SplitSeq(before[strings.LastIndexByte(before, '\n')+1:]+value+after, "\n") {
		if strings.TrimLeft(line, "\t") == delimiter {
			return true
		}
	}
	return false
}

func (r *renderer) value(words []template.Word, p place) (string, error) {
	joined := template.Join(words)
	switch p.quoting {
	case nowhere:
		return "", errors.New("a {{name}} stands where a shell takes no text; move it to an argument")
	case comment:
		return "", nil
	case arithmetic:
		if _, err := strconv.ParseInt(joined.String(), 0, 64); err != nil {
			return "", fmt.Errorf("%q is used in $((…)), which takes whole numbers", joined)
		}
		return joined.String(), nil
	case literalHereDocument:
		if joined.Open() {
			return "", errors.New("{{out}}, {{perfrig}} and ports are variables, which a quoted here-document does not read; " +
				"take the quotes off its delimiter")
		}
		return joined.String(), nil
	case bare:
		texts := make([]string, len(words))
		for i, word := range words {
			texts[i] = r.word(word, p)
		}
		return strings.Join(texts, " "), nil
	}
	return r.word(joined, p), nil
}

func (r *renderer) word(word template.Word, p place) string {
	var out, literal strings.Builder
	for _, piece := range word {
		literal.WriteString(piece.Text)
		if piece.Given == "" {
			continue
		}
		if literal.Len() > 0 {
			out.WriteString(r.literal(literal.String(), p))
			literal.Reset()
		}
		out.WriteString(variable(piece.Given.Variable(), p))
	}
	if literal.Len() > 0 || out.Len() == 0 {
		out.WriteString(r.literal(literal.String(), p))
	}
	return out.String()
}

func (r *renderer) literal(text string, p place) string {
	inSingleQuotes := strings.ReplaceAll(text, "'", `'\''`)
	switch {
	case p.indirect:
		name := fmt.Sprintf("perfrig_%d", len(r.assignments)+1)
		r.assignments = append(r.assignments, name+"='"+inSingleQuotes+"'")
		return variable(name, p)
	case p.quoting == singleQuotes:
		return inSingleQuotes
	case p.quoting == doubleQuotes:
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(text)
	case p.argument && harmless().MatchString(text):
		return text
	}
	return "'" + inSingleQuotes + "'"
}

func variable(name string, p place) string {
	switch p.quoting {
	case bare:
		return `"$` + name + `"`
	case singleQuotes:
		return `'"$` + name + `"'`
	}
	return "${" + name + "}"
}

// UsesPort reports whether a command has a {{port.NAME}}, in an argument or as a script's variable.
func UsesPort(command resolved.Command) bool {
	return slices.ContainsFunc(command, func(word resolved.Text) bool {
		return len(word.Ports()) > 0 || strings.Contains(string(word), resolved.PortVariable(""))
	})
}
