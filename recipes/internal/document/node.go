// Package document reads YAML and JSON into one tree that remembers where each
// value was written.
//
// A scalar stays the text that was typed. YAML would turn 010 into 8 and 1.10
// into 1.1, and a workload must get what its author wrote.
package document

import (
	"encoding/json"
	"fmt"

	"github.com/perfrig/perfrig/internal/resolved"
)

// Kind is the form of a node.
type Kind int

// The forms of a node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Position is a line of a file or, without a line, a flag.
type Position struct {
	Source string
	Line   int
}

// IsFlag reports whether the value came from the command line.
func (p Position) IsFlag() bool { return p.Line == 0 }

func (p Position) String() string {
	if p.IsFlag() {
		return p.Source
	}
	return fmt.Sprintf("%s:%d", p.Source, p.Line)
}

// Node is a value, with aliases and merge keys already followed. Its methods
// take nil for a value that is absent.
type Node struct {
	At      Position
	Kind    Kind
	Text    string
	Quoted  bool // so it is text even if it looks like a number
	Items   []*Node
	Entries []Entry // as written
}

// Entry is a key of a map.
type Entry struct {
	At    Position
	Name  string
	Value *Node
}

// Is reports whether the node is there and has that form.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Empty reports whether the node is absent or null.
func (n *Node) Empty() bool { return n == nil || n.Kind == Null }

// Get returns the value of a key, or nil.
func (n *Node) Get(name string) *Node {
	for _, entry := range n.Pairs() {
		if entry.Name == name {
			return entry.Value
		}
	}
	return nil
}

// Pairs returns the entries of a map.
func (n *Node) Pairs() []Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

// Each returns the items of a list, or any other value as a list of one.
func (n *Node) Each() []*Node {
	switch {
	case n.Empty():
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Or returns the text of a scalar, or else the fallback.
func (n *Node) Or(fallback string) string {
	if n.Is(Scalar) {
		return n.Text
	}
	return fallback
}

// Bool reads the words that YAML authors use for true and false.
func (n *Node) Bool() (value, ok bool) { return resolved.ParseBool(n.Or("")) }

// True reports whether the node says true.
func (n *Node) True() bool {
	value, _ := n.Bool()
	return value
}

// JSON returns the node as a JSON value. Only what JSON would read as a number
// or a boolean, and write back as it was typed, becomes one: 1.10 stays text.
func (n *Node) JSON() any {
	switch {
	case n.Empty():
		return nil
	case n.Kind == List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.JSON()
		}
		return items
	case n.Kind == Map:
		entries := map[string]any{}
		for _, entry := range n.Entries {
			entries[entry.Name] = entry.Value.JSON()
		}
		return entries
	}
	var value any
	if !n.Quoted && json.Unmarshal([]byte(n.Text), &value) == nil {
		switch value.(type) {
		case bool, float64:
			if again, _ := json.Marshal(value); string(again) == n.Text {
				return value
			}
		}
	}
	return n.Text
}
