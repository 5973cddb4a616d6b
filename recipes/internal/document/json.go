package document

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// FromFlag reads the JSON value that a flag stands for.
func FromFlag(flag string, value []byte) (*Node, error) {
	if !json.Valid(value) {
		return nil, fmt.Errorf("%s: its value is not JSON", flag)
	}
	return parseJSON(Position{Source: flag}, value)
}

// parseJSON takes valid JSON only.
func parseJSON(start Position, text []byte) (*Node, error) {
	r := jsonReader{at: start, input: text, decoder: json.NewDecoder(bytes.NewReader(text))}
	r.decoder.UseNumber()
	root := r.value(0)
	return root, r.problems.Err()
}

type jsonReader struct {
	converter
	decoder *json.Decoder
	input   []byte
	at      Position
	counted int64 // bytes of input whose lines are in at
}

func (r *jsonReader) token() json.Token {
	token, _ := r.decoder.Token()
	if !r.at.IsFlag() {
		r.at.Line += bytes.Count(r.input[r.counted:r.decoder.InputOffset()], []byte("\n"))
		r.counted = r.decoder.InputOffset()
	}
	return token
}

func (r *jsonReader) value(depth int) *Node {
	token := r.token()
	n := &Node{At: r.at}
	switch token := token.(type) {
	case nil:
		n.Text = "null"
	case json.Delim:
		n.Kind = List
		if token == '{' {
			n.Kind = Map
		}
	default:
		n.Kind, n.Text = Scalar, fmt.Sprint(token)
		_, n.Quoted = token.(string)
	}
	if r.admit(n.At, n.Text, depth) && (n.Kind == List || n.Kind == Map) {
		r.members(n, depth)
	}
	return n
}

func (r *jsonReader) members(n *Node, depth int) {
	seen := map[string]bool{}
	for !r.spent && r.decoder.More() {
		member := r.value(depth + 1)
		if n.Kind == List {
			n.Items = append(n.Items, member)
			continue
		}
		if seen[member.Text] {
			r.problems.Addf(member.At, "duplicate key %q; remove one or join the two", member.Text)
		}
		seen[member.Text] = true
		n.Entries = append(n.Entries, Entry{member.At, member.Text, r.value(depth + 1)})
	}
	r.token()
}
