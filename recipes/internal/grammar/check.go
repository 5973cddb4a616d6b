package grammar

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// extension starts a top-level key that only holds anchors.
const extension = "x-"

var givenName = lazyregexp.New(`^(out|perfrig|port\.[\w-]+|(env|secret)\.[\w.-]+|command(\.\d{1,4})?)$`)

// IsGiven reports whether perfrig itself fills in the name.
func IsGiven(name string) bool { return givenName().MatchString(name) }

// Checker checks the layers of one recipe, and remembers the names they declare.
type Checker struct {
	known    Known
	keys     []key
	problems *document.Problems
	filled   bool // braces are plain text

	params  map[string]bool
	events  map[string]bool
	metrics []string
	later   []func() // checks that need all the names
}

// NewChecker returns a checker that reports to problems.
func NewChecker(known Known, problems *document.Problems) *Checker {
	return &Checker{
		known: known, keys: sharedKeys(), problems: problems, params: map[string]bool{}, events: map[string]bool{},
	}
}

// Check checks a recipe and the layers that flags add to it.
func (c *Checker) Check(root *document.Node, flags ...*document.Node) {
	switch root.Kind {
	case document.Map:
		c.layer(Top, root)
	case document.Null:
		c.problems.Addf(root.At, "the recipe is empty; the smallest is one line, such as command: ./app")
	default:
		c.problems.Addf(root.At,
			"a recipe is a map of key: value, with a space after the colon, such as command: ./app")
	}
	for _, layer := range flags {
		c.layer(CommandLine, layer)
	}
	for _, check := range c.later {
		if !c.problems.Full() {
			check()
		}
	}
	c.later = nil
}

// CheckFilled checks the value of a key again, once its params are filled in.
func (c *Checker) CheckFilled(name string, value *document.Node) {
	verbatim(c.keys[c.find(name)].shape).check(c, name, value)
	c.later = nil
}

// Params returns the params that any layer declares.
func (c *Checker) Params() []string { return slices.Sorted(maps.Keys(c.params)) }

// Declares reports whether any layer has this param.
func (c *Checker) Declares(name string) bool { return c.params[name] }

func (c *Checker) find(name string) int {
	return slices.IndexFunc(c.keys, func(k key) bool { return k.name == name })
}

func layer(level Level) shape {
	kinds := []document.Kind{document.Map, document.Null}
	return shape{kinds, "a map of recipe keys, such as {command: ./app}",
		func(c *Checker, _ string, n *document.Node) { c.layer(level, n) },
		object{"$ref": "#/$defs/" + level.String()}}
}

func (c *Checker) layer(level Level, n *document.Node) {
	for _, entry := range n.Entries {
		switch i := c.find(entry.Name); {
		case c.problems.Full():
			return
		case level == Top && (strings.HasPrefix(entry.Name, extension) || entry.Name == "$schema"):
		case i < 0:
			c.problems.Addf(entry.At, "unknown key %q%s", entry.Name, c.hint(level, entry))
		case c.keys[i].levels&level == 0:
			c.problems.Addf(entry.At, "%q is no key of a %s; it belongs %s", entry.Name, level, c.keys[i].home())
		default:
			nullable(c.keys[i].shape).check(c, entry.Name, entry.Value)
		}
	}
	exclusive("command", "attach")(c, "the "+level.String(), n)
}

func (k key) home() string {
	switch {
	case k.levels&Workload != 0:
		return "at the top level or in a workload"
	case k.levels&Top != 0:
		return "at the top level"
	}
	return "in a pass"
}

// synonyms are other tools' words for our keys, too far off to pass for typos.
func synonyms() map[string]string {
	return map[string]string{
		"cmd": "command", "run": "runs", "script": "command", "exec": "command", "arguments": "args",
		"cwd": "dir", "workdir": "dir", "directory": "dir", "working_dir": "dir", "environment": "env",
		"parameters": "params", "vars": "params", "repeat": "runs", "repetitions": "runs", "iterations": "runs",
		"setup": "build", "prepare": "before", "conclude": "after", "teardown": "after", "stdin": "input",
		"artifacts": "collect",
	}
}

func (c *Checker) hint(level Level, entry document.Entry) string {
	var names []string
	for _, k := range c.keys {
		if k.levels&level != 0 {
			names = append(names, k.name)
		}
	}
	if meant, ok := synonyms()[entry.Name]; ok {
		return suggest.Hint(meant, names)
	}
	if hint := keyHint(entry.Name, names); hint != "" {
		return hint
	}
	if level == Top && entry.Value.Kind != document.Scalar {
		return "; a key that only holds anchors starts with " + extension +
			", and perfrig recipes schema lists the others"
	}
	return "; your own values go under params or env, and perfrig recipes schema lists the keys"
}

// noteReferences reports whether the text has any, and sees that they exist.
// On the command line, unknown ones are plain text.
func (c *Checker) noteReferences(n *document.Node) bool {
	if c.filled {
		return false
	}
	names := template.Names(n.Text)
	for _, name := range names {
		c.later = append(c.later, func() {
			if n.At.IsFlag() || c.params[name] || IsGiven(name) {
				return
			}
			if nearest, ok := suggest.Nearest(name, append(c.Params(), "out", "perfrig")); ok {
				c.problems.Addf(n.At, "unknown param {{%s}}; did you mean {{%s}}?", name, nearest)
			} else {
				c.problems.Addf(n.At, "unknown param {{%s}}; add it to params, or write {{!%s}} to keep the braces",
					name, name)
			}
		})
	}
	return len(names) > 0
}

// complain leaves out the key where the flag has already named it.
func (c *Checker) complain(at document.Position, what string, err error) {
	if at.IsFlag() && !strings.Contains(what, ".") {
		c.problems.Addf(at, "%v", err)
	} else {
		c.problems.Addf(at, "%s: %v", what, err)
	}
}
