package grammar

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// object is a part of a JSON Schema.
type object = map[string]any

// rule checks a node. What names it for the user, as in "stop.signal".
type rule func(c *Checker, what string, n *document.Node)

// shape is a form that a value may have.
type shape struct {
	kinds  []document.Kind
	wants  string // ends "… takes"
	rule   rule   // sees only nodes of those kinds
	schema object
}

func (s shape) check(c *Checker, what string, n *document.Node) {
	if slices.Contains(s.kinds, n.Kind) {
		s.rule(c, what, n)
		return
	}
	found := map[document.Kind]string{document.Null: "an empty value", document.List: "a list", document.Map: "a map"}[n.Kind]
	switch {
	case n.Kind == document.Scalar:
		found = `"` + n.Text + `"`
	case n.Kind == document.Map && slices.Contains(s.kinds, document.Scalar):
		found += `; text that holds ": " or starts with { needs quotes`
	}
	c.problems.Addf(n.At, "%s takes %s, not %s", what, s.wants, found)
}

// with adds a rule, which sees only values that are otherwise right.
func (s shape) with(extra rule) shape {
	first := s.rule
	s.rule = func(c *Checker, what string, n *document.Node) {
		before := c.problems.Count()
		if first(c, what, n); c.problems.Count() == before {
			extra(c, what, n)
		}
	}
	return s
}

// scalar is text that valid accepts. With a {{name}} in it, it is judged once
// that is filled in.
func scalar(wants string, schema object, valid func(string) error) shape {
	return shape{[]document.Kind{document.Scalar}, wants, func(c *Checker, what string, n *document.Node) {
		if c.noteReferences(n) || valid == nil {
			return
		}
		if err := valid(n.Text); err != nil {
			c.complain(n.At, what, err)
		}
	}, schema}
}

// verbatim is a scalar in which braces mean nothing.
func verbatim(s shape) shape {
	inner := s.rule
	s.rule = func(c *Checker, what string, n *document.Node) {
		was := c.filled
		c.filled = true
		inner(c, what, n)
		c.filled = was
	}
	return s
}

func listOf(item shape) shape {
	return shape{[]document.Kind{document.List}, "a list", func(c *Checker, what string, n *document.Node) {
		for _, each := range n.Items {
			item.check(c, what, each)
		}
	}, object{"type": "array", "items": item.schema}}
}

func oneOrList(item shape) shape { return either(listOf(item), item) }

func mapOf(name, value shape) shape {
	return shape{[]document.Kind{document.Map}, "a map of name: value", func(c *Checker, what string, n *document.Node) {
		for _, entry := range n.Entries {
			name.check(c, what, &document.Node{At: entry.At, Kind: document.Scalar, Text: entry.Name})
			value.check(c, what+"."+entry.Name, entry.Value)
		}
	}, object{"type": "object", "propertyNames": name.schema, "additionalProperties": value.schema}}
}

// either takes the first shape that is of the node's kind.
func either(first, second shape) shape {
	return shape{slices.Concat(first.kinds, second.kinds), first.wants + " or " + second.wants, func(c *Checker, what string, n *document.Node) {
		if slices.Contains(first.kinds, n.Kind) {
			first.rule(c, what, n)
		} else {
			second.rule(c, what, n)
		}
	}, object{"anyOf": []any{first.schema, second.schema}}}
}

func nullable(s shape) shape {
	null := shape{[]document.Kind{document.Null}, "", func(*Checker, string, *document.Node) {}, object{"type": "null"}}
	both := either(null, s)
	both.wants = s.wants
	return both
}

// anything is for values that others judge.
func anything() shape {
	var visit rule
	visit = func(c *Checker, what string, n *document.Node) {
		c.noteReferences(n)
		for _, item := range n.Items {
			visit(c, what, item)
		}
		for _, entry := range n.Entries {
			visit(c, what, entry.Value)
		}
	}
	return shape{
		[]document.Kind{document.Null, document.Scalar, document.List, document.Map}, "anything", visit, object{},
	}
}

// field is a key of a record.
type field struct {
	name  string
	shape shape
	help  string
}

func record(fields ...field) shape {
	var names []string
	properties := object{}
	for _, f := range fields {
		names = append(names, f.name)
		properties[f.name] = described(f.shape.schema, f.help)
	}
	return shape{[]document.Kind{document.Map}, "a map with " + strings.Join(names, ", "), func(c *Checker, what string, n *document.Node) {
		for _, entry := range n.Entries {
			if i := slices.Index(names, entry.Name); i >= 0 {
				fields[i].shape.check(c, what+"."+entry.Name, entry.Value)
			} else {
				c.problems.Addf(entry.At, "unknown key %q in %s%s", entry.Name, what, keyHint(entry.Name, names))
			}
		}
	}, object{"type": "object", "properties": properties, "additionalProperties": false}}
}

func keyHint(name string, known []string) string {
	if before, after, glued := strings.Cut(name, ":"); glued && slices.Contains(known, before) {
		return "; put a space after the colon: " + before + ": " + after
	}
	return suggest.Hint(name, known)
}

// needs makes a record hold at least one of these keys.
func (s shape) needs(names ...string) shape {
	var choices []any
	for _, name := range names {
		choices = append(choices, object{"required": []string{name}})
	}
	earlier, _ := s.schema["allOf"].([]any)
	s.schema = maps.Clone(s.schema)
	s.schema["allOf"] = append(slices.Clone(earlier), object{"anyOf": choices})
	return s.with(func(c *Checker, what string, n *document.Node) {
		// After filling, a key may be gone because its param is unset.
		if !c.filled && !slices.ContainsFunc(names, func(name string) bool { return n.Get(name) != nil }) {
			c.problems.Addf(n.At, "%s needs %s", what, strings.Join(names, " or "))
		}
	})
}

func exclusive(first, second string) rule {
	return func(c *Checker, what string, n *document.Node) {
		if !n.Get(first).Empty() && !n.Get(second).Empty() {
			c.problems.Addf(n.Get(second).At, "%s has both %s and %s; keep one", what, first, second)
		}
	}
}

func described(schema object, help string) object {
	schema = maps.Clone(schema)
	schema["description"] = help
	return schema
}

// isOpen reports whether a {{name}} stands anywhere in the node.
func isOpen(n *document.Node) bool {
	return len(template.Names(n.Text)) > 0 || slices.ContainsFunc(n.Items, isOpen) ||
		slices.ContainsFunc(n.Entries, func(entry document.Entry) bool { return isOpen(entry.Value) })
}
