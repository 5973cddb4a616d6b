// Package heaptrack replays heaptrack's data file.
//
// heaptrack_print would not do, since it rounds sizes to three digits and gives no total of the bytes.
package heaptrack

import (
	"bytes"
	"path"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// Format is a data file, as heaptrack_interpret writes it.
const Format = "heaptrack recording"

// HasName reports whether heaptrack would give a file this name.
func HasName(name string) bool {
	return input.Unpacked(name) != name && strings.HasPrefix(path.Base(name), "heaptrack.")
}

var versionLine = lazyregexp.New(`^v [0-9a-f]+ [0-9a-f]+\r?\n[XxI] `)

// Recognize knows a file by its first lines.
func Recognize(head []byte) bool {
	return bytes.HasPrefix(head, []byte("v ")) && versionLine().Match(head)
}
