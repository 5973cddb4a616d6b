package document

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// These are valid YAML that silently means something other than what was meant.

const wideSpaceCure = "holds a no-break space, as text copied from a web page does; use plain spaces"

// typed returns up to length characters of the source, from where a node starts.
func (c *converter) typed(n *yaml.Node, length int) string {
	if n.Line < 1 || n.Line > len(c.lines) || n.Column < 1 {
		return ""
	}
	line := c.lines[n.Line-1]
	return string(line[min(n.Column-1, len(line)):min(n.Column-1+length, len(line))])
}

// checkTag catches `! grep x` and `!name x`, which lose their first word.
func (c *converter) checkTag(n *yaml.Node, at Position) {
	if n.Kind == yaml.ScalarNode && c.typed(n, 2) == "! " ||
		strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!") {
		c.problems.Addf(at, "YAML reads a leading ! as a tag; put the value in quotes")
	}
}

// checkKey catches {DEVICES: 0,1} and {A:1}, where "1" and "A:1" are keys with no value.
func (c *converter) checkKey(mapping *yaml.Node, i int, at Position) {
	key, value := mapping.Content[i], mapping.Content[i+1]
	if key.Kind != yaml.ScalarNode || key.Style != 0 {
		return
	}
	if strings.HasPrefix(key.Value, "\u00a0") {
		c.problems.Addf(at, wideSpaceCure)
	}
	if mapping.Style&yaml.FlowStyle == 0 || value.Tag != "!!null" || value.Value != "" {
		return
	}
	const blanksBeforeColon = 16
	after, found := strings.CutPrefix(c.typed(key, len(key.Value)+blanksBeforeColon), key.Value)
	switch {
	case !found || strings.HasPrefix(strings.TrimSpace(after), ":"):
	case i > 0 && mapping.Content[i-1].Kind == yaml.ScalarNode && mapping.Content[i-1].Value != "":
		c.problems.Addf(at, "within {…} a comma ends a value, so %q became a key; put the whole value in quotes",
			key.Value)
	case strings.Contains(strings.TrimSuffix(key.Value, ":"), ":"):
		c.problems.Addf(at, "YAML reads %s as one word; put a space after the colon", key.Value)
	}
}
