package expand

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

// Flags is one command line. A repeated run has several, the oldest first.
type Flags struct {
	Dir       string                     `json:"dir"` // where it was typed
	Command   []string                   `json:"command,omitempty"`
	IsString  bool                       `json:"is_string,omitempty"` // Command is one string for a shell
	Workloads []string                   `json:"workloads,omitempty"`
	Passes    []string                   `json:"passes,omitempty"`
	Set       []string                   `json:"set,omitempty"`
	Env       []string                   `json:"env,omitempty"`
	Keys      map[string]json.RawMessage `json:"keys,omitempty"`
}

// IsString reports whether the words after -- are really one quoted command.
func IsString(command []string, dirs ...string) bool {
	if len(command) != 1 || !strings.ContainsAny(command[0], " \t\n") {
		return false
	}
	return !slices.ContainsFunc(dirs, func(dir string) bool {
		_, err := os.Stat(from(dir, command[0]))
		return err == nil
	})
}

// choices are the flags that are no keys of a layer.
type choices struct {
	workloads []string
	passes    map[string]bool
	set       map[string][]string // every value that one command line gave
}

func flag(name string) document.Position { return document.Position{Source: name} }

func flagText(name, text string) *document.Node {
	return &document.Node{At: flag(name), Kind: document.Scalar, Text: text, Quoted: true}
}

func (p *planner) readFlags() error {
	p.choices = choices{passes: map[string]bool{}, set: map[string][]string{}}
	var nodes []*document.Node
	for _, flags := range p.Flags {
		for _, word := range slices.Concat(flags.Command, flags.Set, flags.Env) {
			if !utf8.ValidString(word) || strings.ContainsRune(word, 0) {
				p.problems.Addf(flag("the command line"),
					"%q is not UTF-8 text, so the run could not record it; put it in a script", word)
			}
		}
		keys, err := p.keysLayer(flags)
		if err != nil {
			return err
		}
		nodes = append(nodes, keys, p.commandLayer(flags))
		p.readChoices(flags)
	}
	for _, node := range nodes {
		p.flags = append(p.flags, layer{node, grammar.CommandLine})
	}
	p.checker.Check(p.Root, nodes...)
	for _, name := range slices.Sorted(maps.Keys(p.choices.set)) {
		if !p.checker.Declares(name) {
			hint := suggest.Hint(name, p.checker.Params())
			if hint == "" {
				hint = "; declare it under params"
			}
			p.problems.Addf(flag("--set"), "the recipe has no param %q%s", name, hint)
		}
	}
	return p.problems.Err()
}

func (p *planner) keysLayer(flags Flags) (*document.Node, error) {
	keys := &document.Node{Kind: document.Map}
	for _, key := range slices.Sorted(maps.Keys(flags.Keys)) {
		name := "--" + strings.ReplaceAll(key, "_", "-")
		if key == "limits" {
			name = "--limit"
		}
		value, err := document.FromFlag(name, flags.Keys[key])
		if err != nil {
			return nil, err
		}
		isPath := (key == "dir" || key == "input") && !p.Elsewhere // another host starts from a folder of its own
		if isPath && value.Or("") != "" && !strings.HasPrefix(value.Text, "{{") {
			value.Text = from(flags.Dir, value.Text)
		}
		keys.Entries = append(keys.Entries, document.Entry{At: flag(name), Name: key, Value: value})
	}
	return keys, nil
}

func (p *planner) commandLayer(flags Flags) *document.Node {
	const afterDashes = "the command after --"
	env := &document.Node{At: flag("--env"), Kind: document.Map}
	for _, typed := range flags.Env {
		name, value, ok := strings.Cut(typed, "=")
		if !ok {
			p.problems.Addf(env.At, "%q has no value; write --env NAME=VALUE", typed)
		}
		env.Entries = append(env.Entries, document.Entry{At: env.At, Name: name, Value: flagText("--env", value)})
	}
	node := single("env", env)
	if len(flags.Command) == 0 {
		return node
	}
	command := &document.Node{At: flag(afterDashes), Kind: document.List}
	for _, word := range flags.Command {
		command.Items = append(command.Items, flagText(afterDashes, word))
	}
	if flags.IsString {
		command = command.Items[0]
	}
	node.Entries = append(node.Entries, document.Entry{At: command.At, Name: "command", Value: command})
	return node
}

func (p *planner) readChoices(flags Flags) {
	if len(flags.Workloads) > 0 {
		p.choices.workloads = flags.Workloads
	}
	for _, typed := range flags.Passes {
		name, off := strings.CutPrefix(typed, "-")
		p.choices.passes[name] = !off
	}
	set := map[string][]string{}
	for _, typed := range flags.Set {
		name, value, ok := strings.Cut(typed, "=")
		if !ok {
			p.problems.Addf(flag("--set"), "%q has no value; write --set NAME=VALUE", typed)
			continue
		}
		set[name] = append(set[name], p.Secrets.Fill(value))
	}
	maps.Copy(p.choices.set, set)
}

// setList reads what --set gave a list: an item for each flag, or [a, b].
func (p *planner) setList(values []string) *document.Node {
	list := &document.Node{At: flag("--set"), Kind: document.List}
	for _, value := range values {
		items := []*document.Node{{Text: value}}
		if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
			parsed, err := document.Parse("--set", []byte(value))
			if err != nil || slices.ContainsFunc(parsed.Each(), func(n *document.Node) bool { return n.Kind >= document.List }) {
				p.problems.Addf(list.At, `%s is not a list of words; write ["a", "b"], or repeat --set for each`, value)
				continue
			}
			items = parsed.Each()
		}
		for _, item := range items {
			list.Items = append(list.Items, flagText("--set", item.Text))
		}
	}
	return list
}
