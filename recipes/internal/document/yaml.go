package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// Limits of a document. Values and text are counted with aliases followed.
const (
	MaxBytes  = 1 << 20
	maxValues = 100_000
	maxText   = 16 << 20
	maxDepth  = 32
)

// Parse reads a YAML or JSON document in UTF-8. An empty one is a null.
func Parse(source string, text []byte) (*Node, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", source, MaxBytes)
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: holds a NUL byte, so it is no recipe; "+
				"to measure a program, use perfrig profile -- PROGRAM", source, i+1)
		}
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("%s:%d: is not UTF-8 text; save the recipe as UTF-8", source, i+1)
		}
	}
	if json.Valid(text) { // YAML refuses some JSON, such as long keys and surrogate pairs
		return parseJSON(Position{source, 1}, text)
	}
	documents, err := decode(string(text))
	switch {
	case err != nil:
		return nil, explain(source, string(text), err)
	case len(documents) == 0:
		return &Node{At: Position{source, 1}}, nil
	case len(documents) > 1:
		return nil, fmt.Errorf("%s:%d: a second document starts here; "+
			"a file holds one recipe, which may list several workloads", source, documents[1].Line)
	}
	c := converter{source: source}
	for line := range strings.Lines(string(text)) {
		c.lines = append(c.lines, []rune(line))
	}
	root := c.convert(documents[0].Content[0], 0)
	return root, c.problems.Err()
}

// decode returns the documents that are not empty.
func decode(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			documents = append(documents, document)
		}
	}
}

type converter struct {
	source       string
	lines        [][]rune
	values, text int
	spent        bool
	problems     Problems
}

// admit counts a value against the limits, which also ends an alias that holds itself.
func (c *converter) admit(at Position, text string, depth int) bool {
	c.values++
	c.text += len(text)
	switch {
	case c.spent:
	case depth > maxDepth:
		c.problems.Addf(at, "nested deeper than the limit of %d levels; does an alias hold itself?", maxDepth)
	case c.values > maxValues || c.text > maxText:
		c.problems.Addf(at, "with its aliases followed, the recipe passes the limit of %d values or %d MiB of text",
			maxValues, maxText>>20)
	default:
		if strings.ContainsRune(text, 0) {
			c.problems.Addf(at, "holds a NUL byte, which no argument or variable can carry; remove it")
		}
		return true
	}
	c.spent = true
	return false
}

func (c *converter) convert(from *yaml.Node, depth int) *Node {
	n := &Node{At: Position{c.source, max(from.Line, 1)}}
	if !c.admit(n.At, from.Value, depth) {
		return n
	}
	c.checkTag(from, n.At)
	switch from.Kind {
	case yaml.AliasNode:
		return c.convert(from.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range from.Content {
			n.Items = append(n.Items, c.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.Kind = Map
		n.Entries = c.entries(from, depth)
	default:
		n.Text, n.Quoted = from.Value, from.Style != 0
		if from.Tag != "!!null" {
			n.Kind = Scalar
		}
	}
	return n
}

// entries puts merged keys where the << stands. A key of the map itself wins
// over a merged one, and an earlier merge over a later.
func (c *converter) entries(from *yaml.Node, depth int) []Entry {
	var entries []Entry
	place := map[string]int{}
	own := map[string]Position{}
	for i := 0; i+1 < len(from.Content) && !c.spent; i += 2 {
		key, value := c.convert(from.Content[i], depth+1), c.convert(from.Content[i+1], depth+1)
		c.checkKey(from, i, key.At)
		added := []Entry{{key.At, key.Text, value}}
		merging := from.Content[i].Tag == "!!merge"
		switch first, repeated := own[key.Text]; {
		case key.Kind == Map || key.Kind == List:
			c.problems.Addf(key.At, "%s", unquotedCure)
			continue
		case merging:
			added = c.merged(value)
		case repeated:
			c.problems.Addf(key.At, "duplicate key %q, first on line %d; remove one or join the two",
				key.Text, first.Line)
		default:
			own[key.Text] = key.At
		}
		for _, entry := range added {
			if at, taken := place[entry.Name]; !taken {
				place[entry.Name] = len(entries)
				entries = append(entries, entry)
			} else if !merging {
				entries[at] = entry
			}
		}
	}
	return entries
}

func (c *converter) merged(value *Node) []Entry {
	var entries []Entry
	for _, source := range value.Each() {
		if source.Kind != Map && !c.spent {
			c.problems.Addf(value.At, "<< merges maps; write <<: *name, where &name marks a map")
		}
		entries = append(entries, source.Entries...)
	}
	return entries
}
