package resolved

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// Text is a string in which {{out}}, {{perfrig}} and {{port.NAME}} are still open, because
// only the runner knows them. Where those characters are meant as they stand,
// they carry an extra mark: {{!out}}.
type Text string

// The names that a Text can hold, beside those of ports.
const (
	Out     Text = "{{out}}"
	Perfrig Text = "{{perfrig}}"
)

// The variables that carry the same two values to shells and workloads.
const (
	OutVariable     = "PERFRIG_OUT"
	PerfrigVariable = "PERFRIG"
)

var givenName = lazyregexp.New(`\{\{!*(out|perfrig|port\.[\w-]+)\}\}`)

// PortNamed gives the NAME of the given name port.NAME.
func PortNamed(given string) (name string, isPort bool) { return strings.CutPrefix(given, "port.") }

// PortVariable carries a port to shells and workloads. A shell takes no - in a name, so that becomes __.
func PortVariable(name string) string { return "PERFRIG_PORT_" + strings.ReplaceAll(name, "-", "__") }

// Variable is the one that carries a given name.
func (t Text) Variable() string {
	if name, isPort := t.port(); isPort {
		return PortVariable(name)
	}
	if t == Out {
		return OutVariable
	}
	return PerfrigVariable
}

func (t Text) port() (name string, isPort bool) { return PortNamed(strings.Trim(string(t), "{}")) }

// Ports names the ports that are open in the text.
func (t Text) Ports() []string {
	var names []string
	for _, given := range givenName().FindAllString(string(t), -1) {
		if name, isPort := Text(given).port(); isPort {
			names = append(names, name)
		}
	}
	return names
}

// Literal is the Text that expands to exactly s.
func Literal(s string) Text {
	return Text(givenName().ReplaceAllStringFunc(s, func(name string) string { return "{{!" + name[2:] }))
}

// Given holds the values of the open names. A port that it lacks stays open.
type Given struct {
	Out, Perfrig string
	Ports        map[string]int
}

// Expand fills in the open names.
func (t Text) Expand(g Given) string {
	if !strings.Contains(string(t), "{{") {
		return string(t)
	}
	return givenName().ReplaceAllStringFunc(string(t), func(name string) string {
		switch Text(name) {
		case Out:
			return g.Out
		case Perfrig:
			return g.Perfrig
		}
		port, isPort := Text(name).port()
		switch {
		case !isPort:
			return "{{" + name[3:]
		case g.Ports[port] == 0:
			return name
		}
		return strconv.Itoa(g.Ports[port])
	})
}

// Expand fills in the open names of every argument.
func (c Command) Expand(g Given) []string {
	args := make([]string, len(c))
	for i, arg := range c {
		args[i] = arg.Expand(g)
	}
	return args
}

var identifier = lazyregexp.New(`[A-Za-z_]\w*`)

// Identifiers are the words of the command that could name a variable.
func (c Command) Identifiers() []string { return identifier().FindAllString(c.String(), -1) }

// String is the command as one would type it.
func (c Command) String() string {
	return Quote(c.Expand(Given{Out: string(Out), Perfrig: "perfrig"})...)
}

// plainName is a name in braces whose value a shell leaves alone.
var plainName = lazyregexp.New(`\{\{(out|secret\.\w+|port\.[\w-]+)\}\}`)

func isPlainWord(word string) bool {
	if strings.Contains(word, "{{") {
		word = plainName().ReplaceAllLiteralString(word, "_")
	}
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_@%+=:,./-", r)
	}
	return word != "" && !strings.ContainsFunc(word, needsQuotes)
}

// Quote joins words so that a POSIX shell splits them back unchanged.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !isPlainWord(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// ParseBool reads the words that YAML authors use for true and false.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}
