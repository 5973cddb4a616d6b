package grammar

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/recipes/internal/document"
)

// timingMetrics are in every run, so a recipe's metric could not be told from
// them. Other analyzers' names, such as fps, stay free for recipes.
const timingMetrics = "wall_time user_time system_time peak_rss tree_peak_memory"

func label() shape {
	return verbatim(scalar("a name", textSchema(), func(s string) error {
		if strings.TrimSpace(s) == "" {
			return errors.New("a name cannot be empty")
		}
		return nil
	}))
}

// matching is a name of a certain form, which cure describes.
func matching(pattern, cure string) shape {
	form := lazyregexp.New(pattern)
	return verbatim(scalar("a name", object{"type": "string", "pattern": pattern}, func(s string) error {
		if !form().MatchString(s) {
			return fmt.Errorf("%q is not a valid name; %s", s, cure)
		}
		return nil
	}))
}

func variableName() shape {
	return matching(`^[^=\s]+$`, "write NAME: value, with no = or space in the name")
}

func variablePattern() shape {
	return matching(`^[\w.*?-]*\w[\w.*?-]*$`,
		"give a name or a prefix such as OMP_*, since the whole environment is never recorded")
}

func passName() shape {
	return label().with(func(c *Checker, _ string, n *document.Node) {
		if n.Text == resolved.CleanPass {
			c.problems.Addf(n.At, "%q is the measured pass, which always runs; move its keys up a level, "+
				"or choose another name", n.Text)
		} else if strings.HasPrefix(n.Text, "-") {
			c.problems.Addf(n.At, "pass %q starts with -, which --pass reads as off; choose another name", n.Text)
		}
	})
}

func paramName() shape {
	return matching(`^[A-Za-z_][\w-]*$`, "use letters, digits, _ and -, and start with a letter").with(func(c *Checker, _ string, n *document.Node) {
		if n.Text == "out" || n.Text == "perfrig" {
			c.problems.Addf(n.At, "{{%s}} is a given name; call the param something else", n.Text)
		}
		c.params[n.Text] = true
	})
}

func declaredParam() shape {
	return label().with(func(c *Checker, what string, n *document.Node) {
		c.later = append(c.later, func() {
			if !c.params[n.Text] {
				c.problems.Addf(n.At, "%s: unknown param %q%s", what, n.Text, suggest.Hint(n.Text, c.Params()))
			}
		})
	})
}

func metricName() shape {
	return matching(`^[A-Za-z_][\w.-]*$`, "use letters, digits and _, as in tokens_per_s").with(func(c *Checker, _ string, n *document.Node) {
		if slices.Contains(strings.Fields(timingMetrics), n.Text) {
			c.problems.Addf(n.At, "perfrig has a metric %q of its own; choose another name, such as app_%s",
				n.Text, n.Text)
		}
		c.metrics = append(c.metrics, n.Text)
	})
}

func limitName() shape {
	return label().with(func(c *Checker, _ string, n *document.Node) {
		c.later = append(c.later, func() {
			names := slices.Concat(c.metrics, c.known.Metrics)
			matches := func(pattern string) bool { return pattern == n.Text || Matches(pattern, n.Text) }
			if c.known.Metrics != nil && !slices.ContainsFunc(names, matches) && !c.events[n.Text] {
				c.problems.Addf(n.At, "limit on the unknown metric %q%s", n.Text, suggest.Hint(n.Text, names))
			}
		})
	})
}

func namedOnce(c *Checker, _ string, n *document.Node) {
	if len(n.Items) == 0 {
		c.problems.Addf(n.At, "workloads is empty; list one, or remove the key")
	}
	seen := map[string]document.Position{}
	for _, workload := range n.Items {
		name := workload.Get("name")
		if name.Empty() {
			c.problems.Addf(workload.At, "this workload has no name; add name: NAME")
		} else if first, taken := seen[name.Text]; taken {
			c.problems.Addf(name.At, "duplicate workload name %q, first on line %d; rename one", name.Text, first.Line)
		} else {
			seen[name.Text] = name.At
		}
	}
}

// MatrixLabel is how a value of the matrix appears in a workload's identity.
func MatrixLabel(value *document.Node) string {
	if value.Kind != document.List {
		return value.Text
	}
	var words []string
	for _, item := range value.Items {
		words = append(words, item.Text)
	}
	return strings.Join(words, " ")
}

func distinctValues(c *Checker, what string, n *document.Node) {
	if len(n.Each()) == 0 {
		c.problems.Addf(n.At, "%s has no values, so nothing would run; list some", what)
	}
	seen := map[string]bool{}
	for _, value := range n.Each() {
		name := MatrixLabel(value)
		if seen[name] {
			c.problems.Addf(value.At, "%s has the duplicate value %q; remove one", what, name)
		}
		seen[name] = true
	}
}

// Matches is path.Match for names, in which a slash is like any other character.
func Matches(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}
