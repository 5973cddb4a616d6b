package tools

import (
	"bytes"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
)

// Complaints keeps the end of what a program writes to it, for an error message.
type Complaints struct{ kept []byte }

func (c *Complaints) Write(data []byte) (int, error) {
	const most = 4 << 10
	c.kept = append(c.kept, data[max(0, len(data)-most):]...)
	c.kept = c.kept[max(0, len(c.kept)-most):]
	return len(data), nil
}

// String gives the last lines as one, without colours.
func (c *Complaints) String() string {
	const most = 3
	lines := strings.FieldsFunc(string(input.Plain(bytes.Clone(c.kept))), func(r rune) bool {
		return r == '\n' || r == '\r'
	})
	return strings.ToValidUTF8(strings.TrimSpace(strings.Join(lines[max(0, len(lines)-most):], "; ")), "\ufffd")
}
