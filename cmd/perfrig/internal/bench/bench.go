// Package bench writes the recipe for commands that are timed against each other.
//
// Its options are hyperfine's wherever the two tools can mean the same, so that
// a command line carries over. It only writes the recipe: the one runner does
// the rest, and the run can be repeated like any other.
package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/secret"
)

// Options are the commands and what surrounds them.
type Options struct {
	Commands, Names []string
	// Each hook is given once for all commands, or once for each.
	Setup, Prepare, Conclude, Cleanup []string
	Params                            []Param
	Input                             string
	// Shell is empty to use one only where a command needs it, or "none".
	Shell            string
	MinRuns, MaxRuns int
	IgnoreFailure    bool
	Counters         bool
}

// Recipe gives the recipe as JSON.
func (o Options) Recipe() ([]byte, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	recipe := object{{"name", "bench"}, {"runs", "auto"}, {"capture", []string{}}}
	if o.Counters {
		recipe[2].value = []string{"counters"}
	}
	if o.MinRuns > 0 {
		recipe = append(recipe, member{"min_runs", o.MinRuns})
	}
	if o.MaxRuns > 0 {
		recipe = append(recipe, member{"max_runs", o.MaxRuns})
	}
	if o.IgnoreFailure {
		recipe = append(recipe, member{"ignore_failure", true})
	}
	if o.Input != "" && o.Input != "null" { // hyperfine's word for no input
		recipe = append(recipe, member{"input", o.template(o.Input)})
	}
	if len(o.Params) > 0 {
		recipe = append(recipe, member{"matrix", matrix(o.Params)})
	}
	var variants object
	for i := range o.Commands {
		layer, err := o.layer(i)
		if err != nil {
			return nil, err
		}
		variants = append(variants, member{o.name(i, variants), layer})
	}
	if len(variants) > 1 {
		recipe = append(recipe, member{"variants", variants})
	} else {
		recipe = append(recipe,
			member{"workloads", []object{append(object{{"name", variants[0].name}}, variants[0].value.(object)...)}})
	}
	return json.Marshal(recipe)
}

func (o Options) check() error {
	switch {
	case len(o.Commands) == 0:
		return errors.New("name the commands to time, each in quotes: perfrig bench 'gzip -k f' 'zstd f'")
	case slices.ContainsFunc(o.Commands, func(command string) bool { return strings.TrimSpace(command) == "" }):
		return errors.New("one of the commands is empty")
	case len(o.Names) > len(o.Commands):
		return fmt.Errorf("there are %d names for %d commands", len(o.Names), len(o.Commands))
	case o.MinRuns < 0 || o.MaxRuns < 0 || o.MaxRuns > 0 && o.MinRuns > o.MaxRuns:
		return errors.New("--min-runs and --max-runs must be positive, and in that order")
	}
	for i, hooks := range [][]string{o.Setup, o.Prepare, o.Conclude, o.Cleanup} {
		if len(hooks) > 1 && len(hooks) != len(o.Commands) {
			flag := []string{"--setup", "--prepare", "--conclude", "--cleanup"}[i]
			return fmt.Errorf("give %s once, or once for each of the %d commands", flag, len(o.Commands))
		}
	}
	for i, param := range o.Params {
		if slices.ContainsFunc(o.Params[:i], func(other Param) bool { return other.Name == param.Name }) {
			return fmt.Errorf("the parameter %s is given twice", param.Name)
		}
	}
	return o.checkPlaceholders()
}

// name is the one given or else the command, numbered if another has it.
func (o Options) name(i int, taken object) string {
	name := strings.Join(strings.Fields(o.Commands[i]), " ")
	if i < len(o.Names) {
		name = o.Names[i]
	}
	if slices.ContainsFunc(taken, func(m member) bool { return m.name == name }) {
		return fmt.Sprintf("%s (%d)", name, i+1)
	}
	return name
}

// layer is the keys of one command.
func (o Options) layer(i int) (object, error) {
	own := func(hooks []string) string {
		if len(hooks) == 0 {
			return ""
		}
		return hooks[min(i, len(hooks)-1)]
	}
	var layer object
	for _, key := range [][2]string{
		{"command", o.Commands[i]}, {"build", own(o.Setup)}, {"before", own(o.Prepare)}, {"after", own(o.Conclude)},
		{"cleanup", own(o.Cleanup)},
	} {
		if strings.TrimSpace(key[1]) == "" {
			continue
		}
		command, err := o.command(key[1], key[0] == "command")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key[1], err)
		}
		layer = append(layer, member{key[0], command})
	}
	return layer, nil
}

// command is a string for the recipe to read as a shell would, or a list.
// Hooks are not timed, so they keep their shell when the command has none.
func (o Options) command(text string, timed bool) (any, error) {
	text = o.template(text)
	switch {
	case o.Shell == "none" && timed:
		return splitWords(text)
	case o.Shell == "" || o.Shell == "default" || o.Shell == "none":
		return text, nil
	}
	shell, err := splitWords(o.Shell)
	return append(shell, "-c", text), err
}

// template turns {param} into the recipe's {{param}}, and keeps other double
// braces as text, but for the given names.
func (o Options) template(text string) string {
	braces := regexp.MustCompile(`\{\{!* *[A-Za-z_][\w.-]* *\}\}|\$?\{[A-Za-z_][\w-]*\}`)
	return braces.ReplaceAllStringFunc(text, func(typed string) string {
		name := strings.Trim(typed, "{} ")
		switch double := strings.HasPrefix(typed, "{{"); {
		case slices.ContainsFunc(o.Params, func(p Param) bool { return p.Name == name }):
			return "{{" + name + "}}"
		case double && name != "out" && name != "perfrig" && !strings.HasPrefix(name, secret.Prefix):
			return "{{!" + typed[2:]
		}
		return typed
	})
}

// splitWords parts a command at spaces, heeding quotes and backslashes and nothing else.
func splitWords(text string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote rune
	inWord, escaped := false, false
	for _, r := range text {
		switch {
		case escaped:
			if quote == '"' && !strings.ContainsRune("\"\\$`", r) {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped, inWord = true, true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote, inWord = r, true
		case quote == 0 && strings.ContainsRune(" \t\n", r):
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
		default:
			word.WriteRune(r)
			inWord = true
		}
	}
	if quote != 0 || escaped {
		return nil, errors.New("a quote or backslash is left open")
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// object is a JSON object that keeps its order, since the first variant is the baseline.
type object []member

type member struct {
	name  string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	parts := make([]string, len(o))
	for i, m := range o {
		pair, err := json.Marshal(map[string]any{m.name: m.value})
		if err != nil {
			return nil, err
		}
		parts[i] = string(pair[1 : len(pair)-1])
	}
	return []byte("{" + strings.Join(parts, ",") + "}"), nil
}
