package expand

import (
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/secret"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
	"github.com/perfrig/perfrig/recipes/internal/shell"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// ifMissing says what {{env.NAME}} does when the variable is not set.
type ifMissing int

const (
	refuse ifMissing = iota
	drop             // like an unset optional param
	blank
)

// lookUp returns the value of a param or of a given name other than env.NAME and secret.NAME.
func (s *scope) lookUp(name string, at document.Position) value {
	if v, known := s.values[name]; known {
		if v.state == pending {
			s.problems.Addf(at, "{{%s}} depends on itself; give it a value that does not use it", name)
			return value{state: unset}
		}
		return v
	}
	s.values[name] = value{state: pending}
	v := value{state: unset}
	switch p := s.params[name]; {
	case p != nil:
		v = s.evaluate(name, p)
	case name == "out" || name == "perfrig" || strings.HasPrefix(name, "port.") && grammar.IsGiven(name):
		v = value{words: []template.Word{{{Given: resolved.Text("{{" + name + "}}")}}}}
	case grammar.IsGiven(name):
		v = s.commandWords(name, at)
	default:
		s.problems.Addf(at, "{{%s}} has no value in %s; give it a default in the top-level params", name, s.key.Label())
	}
	s.values[name] = v
	return v
}

// commandWords is {{command}} or {{command.N}}. Arguments that come from outside
// commands are left out, since such a command may be the one that asks.
func (s *scope) commandWords(name string, at document.Position) value {
	var words []template.Word
	switch command := s.layers.last("command"); {
	case command.Empty():
	case command.Kind == document.List && len(command.Items) > 0:
		words = append(s.arguments(command.Items[0]),
			s.before().arguments(&document.Node{Kind: document.List, Items: command.Items[1:]})...)
	default:
		filled, _ := s.before().fill(command)
		if len(filled) > 0 && filled[0].Filled {
			first, _ := s.fill(&document.Node{At: command.At, Text: template.Parse(command.Text)[0].Text})
			filled = append(first, filled[1:]...)
		}
		words = shell.Program(filled)
	}
	if _, number, indexed := strings.Cut(name, "."); indexed {
		i, _ := strconv.Atoi(number)
		words = words[min(i, len(words)):min(i+1, len(words))]
	}
	if len(words) > 0 {
		return value{words: words}
	}
	if !s.CheckOnly && !s.layers.last("command").Empty() {
		s.problems.Addf(at, "the command has no plain word for {{%s}}; write the command as a list", name)
	}
	return value{state: unset}
}

// fill looks up the references in a scalar. Unless it is complete, it uses
// something that is unset.
func (s *scope) fill(n *document.Node) (filled template.Filled, complete bool) {
	return s.fillWith(n, refuse)
}

func (s *scope) fillWith(n *document.Node, missing ifMissing) (filled template.Filled, complete bool) {
	if n.At == flag("--set") {
		return template.Filled{{Text: n.Text}}, true
	}
	complete = true
	size := 0
	for _, part := range template.Parse(n.Text) {
		segment := template.Segment{Text: part.Text}
		switch {
		case part.Name == "" || n.At.IsFlag() && !s.checker.Declares(part.Name) && !grammar.IsGiven(part.Name):
		case part.Escaped:
			segment.Text = part.Unescaped()
		default:
			v := s.reference(part.Name, n.At, missing)
			segment = template.Segment{Filled: true, Words: v.words}
			complete = complete && v.state == set
		}
		size += weight(segment)
		if size > maxValue || s.text+size > maxText {
			s.problems.Addf(n.At, "with its params filled in, the recipe passes the limit of %d MiB for a value or "+
				"%d MiB in all", maxValue>>20, maxText>>20)
			s.text += size
			return nil, false
		}
		filled = append(filled, segment)
	}
	s.text += size
	return filled, complete
}

func (s *scope) reference(name string, at document.Position, missing ifMissing) value {
	if strings.HasPrefix(name, secret.Prefix) {
		return value{words: []template.Word{template.Plain(s.Secrets.Fill("{{" + name + "}}"))}}
	}
	variable, isVariable := strings.CutPrefix(name, "env.")
	if !isVariable {
		return s.lookUp(name, at)
	}
	text, isSet := s.Env.lookUp(variable)
	switch {
	case isSet || missing == blank:
		return value{words: []template.Word{template.Plain(text)}}
	case missing == refuse && !s.CheckOnly && !s.early:
		s.problems.Addf(at, "{{%s}} is used, but %s is not set; export it, or make it the default of an optional param",
			name, variable)
	}
	return value{state: unset}
}

// arguments fills a list, and drops the items that use something unset.
func (s *scope) arguments(list *document.Node) []template.Word {
	var words []template.Word
	for _, item := range list.Each() {
		if filled, complete := s.fill(item); complete {
			words = append(words, filled.Words()...)
		}
	}
	return words
}
