package expand

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/resolved"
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

// lookUp returns the value of a param or of a given name other than env.NAME.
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
	case name == "out" || name == "perfrig":
		v = value{words: []template.Word{{{Given: resolved.Text("{{" + name + "}}")}}}}
	case grammar.IsGiven(name):
		v = s.commandWords(name, at)
	default:
		s.problems.Addf(at, "{{%s}} has no value in %s; give it a default in the top-level params", name, s.key.Label())
	}
	s.values[name] = v
	return v
}

// commandWords is {{command}} or {{command.N}}.
func (s *scope) commandWords(name string, at document.Position) value {
	var words []template.Word
	if command := s.layers.last("command"); command.Is(document.List) {
		words = s.before().arguments(command)
	} else if !command.Empty() {
		filled, _ := s.before().fill(command)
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
		if size += weight(segment); size > maxValue || s.text+size > maxText {
			s.problems.Addf(n.At, "with its params filled in, the recipe passes the limit of %d MiB for a value or %d MiB in all", maxValue>>20, maxText>>20)
			s.text += size
			return nil, false
		}
		filled = append(filled, segment)
	}
	s.text += size
	return filled, complete
}

// weight is about the memory that a segment takes, since even empty words add up.
func weight(segment template.Segment) int {
	const overhead = 16
	size := len(segment.Text) + overhead
	for _, word := range segment.Words {
		size += overhead
		for _, piece := range word {
			size += len(piece.Text) + overhead
		}
	}
	return size
}

func (s *scope) reference(name string, at document.Position, missing ifMissing) value {
	variable, isVariable := strings.CutPrefix(name, "env.")
	if !isVariable {
		return s.lookUp(name, at)
	}
	text, isSet := s.Env.lookUp(variable)
	switch {
	case isSet || missing == blank:
		return value{words: []template.Word{template.Plain(text)}}
	case missing == refuse && !s.CheckOnly && !s.early:
		s.problems.Addf(at, "{{%s}} is used, but %s is not set; export it, or make it the default of an optional param", name, variable)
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

// setting returns the value of a key that later layers replace, filled in and
// checked. A value that uses something unset gives way to an earlier layer's.
func (s *scope) setting(key string, layers stack) *document.Node {
	for _, l := range slices.Backward(layers) {
		if value := s.filledKey(key, l.Get(key)); value != nil {
			return value
		}
	}
	return nil
}

func (s *scope) filledKey(key string, raw *document.Node) *document.Node {
	if raw == nil {
		return nil
	}
	values := s.fillTree(key, key, raw)
	if len(values) == 0 {
		return nil
	}
	value := values[0]
	if len(values) > 1 {
		value = &document.Node{At: raw.At, Kind: document.List, Items: values}
	}
	if value != raw {
		before := s.problems.Count()
		if s.checker.CheckFilled(key, value); s.problems.Count() > before {
			return nil
		}
	}
	return value
}

// fillTree returns the node itself if it holds no reference, nothing if it is
// dropped, and several nodes for a list param.
func (s *scope) fillTree(key, name string, n *document.Node) []*document.Node {
	if n.Kind == document.Scalar {
		return s.fillScalar(key, name, n)
	}
	filled := &document.Node{At: n.At, Kind: n.Kind}
	for _, item := range n.Items {
		filled.Items = append(filled.Items, s.fillTree(key, name, item)...)
	}
	for _, entry := range n.Entries {
		values := s.fillTree(key, entry.Name, entry.Value)
		switch len(values) {
		case 0:
			if isEssential(key, entry.Name) {
				return nil
			}
			continue
		case 1:
			entry.Value = values[0]
		default:
			entry.Value = &document.Node{At: entry.At, Kind: document.List, Items: values}
		}
		filled.Entries = append(filled.Entries, entry)
	}
	if slices.Equal(filled.Items, n.Items) && slices.Equal(filled.Entries, n.Entries) {
		return []*document.Node{n}
	}
	return []*document.Node{filled}
}

// isEssential reports whether a map means nothing without this entry.
func isEssential(key, name string) bool {
	return slices.Contains([]string{"require.file", "require.output", "metrics.pattern", "host.value", "attach.duration"}, key+"."+name)
}

// syntaxOf says whether a place in a key holds a glob or a regular expression.
func syntaxOf(key, name string) (quote func(string) string, isGlob bool) {
	switch key + "." + name {
	case "collect.collect", "require.require", "require.file", "stop.file":
		return fresh.Escape, true
	case "require.output", "stop.output":
		return regexp.QuoteMeta, false
	case "metrics.unit", "metrics.better", "metrics.reduce":
		return nil, false
	}
	if key == "metrics" {
		return regexp.QuoteMeta, false
	}
	return nil, false
}

// fillScalar leaves a glob as a resolved.Text, and all else as plain text.
func (s *scope) fillScalar(key, name string, n *document.Node) []*document.Node {
	if !strings.Contains(n.Text, "{{") {
		return []*document.Node{n}
	}
	filled, complete := s.fill(n)
	if !complete {
		return nil
	}
	quote, isGlob := syntaxOf(key, name)
	var nodes []*document.Node
	for _, word := range filled.Words() {
		if quote != nil && !filled.Sole() {
			word = word.Quoted(quote)
		}
		node := &document.Node{At: n.At, Kind: document.Scalar, Text: word.String(), Quoted: !filled.Sole()}
		if isGlob {
			node.Text = string(word.Text())
		} else if word.Open() && name != "hint" {
			s.problems.Addf(n.At, "%s cannot use {{out}} or {{perfrig}}; they work in commands, hooks, env and globs", key)
		}
		nodes = append(nodes, node)
	}
	return nodes
}
