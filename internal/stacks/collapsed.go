package stacks

import (
	"bytes"
	"io"
	"math"
	"strconv"

	"github.com/perfrig/perfrig/internal/input"
)

// Truncated is the outermost frame of a stack whose true root was not recorded.
const Truncated = "[truncated]"

// ReadCollapsed reads lines of the form "root;…;leaf COUNT", between which may
// be blank lines and # comments. After an error the profile holds what came before.
func ReadCollapsed(r io.Reader) (*Profile, input.Skipped, error) {
	profile := New("samples", "count")
	var skipped input.Skipped
	var sum int64
	lines := input.Lines(r)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if isRemark(line) {
			continue
		}
		stack, count, ok := splitCount(line)
		// After a failed read the last line may have lost digits of its count.
		if !ok || count > math.MaxInt64-sum || lines.Err() != nil {
			skipped.Add(number)
			continue
		}
		sum += count
		node := Root
		for name := range bytes.SplitSeq(stack, []byte{';'}) {
			frame, known := profile.frames[string(name)]
			if !known {
				frame = profile.Intern(string(name))
			}
			node = profile.Child(node, frame)
		}
		profile.AddAt(node, count)
	}
	return profile, skipped, lines.Err()
}

// CountCollapsed sorts the lines of a text into stacks of several frames,
// stacks of one, and lines that are neither stacks nor comments. A lone word
// with a number is common in logs too, so only the first kind is good evidence.
func CountCollapsed(text []byte) (deep, flat, other int) {
	for lines := input.Lines(bytes.NewReader(text)); lines.Scan(); {
		line := bytes.TrimSpace(lines.Bytes())
		stack, _, ok := splitCount(line)
		switch {
		case isRemark(line):
		case !ok:
			other++
		case bytes.IndexByte(stack, ';') > 0 && !bytes.Contains(stack, []byte("; ")):
			deep++
		default:
			flat++
		}
	}
	return deep, flat, other
}

func isRemark(line []byte) bool { return len(line) == 0 || line[0] == '#' }

// splitCount splits at the last space, since names hold spaces too.
func splitCount(line []byte) (stack []byte, count int64, ok bool) {
	space := bytes.LastIndexAny(line, " \t")
	if space < 0 {
		return nil, 0, false
	}
	number, err := strconv.ParseUint(string(line[space+1:]), 10, 63)
	return bytes.TrimSpace(line[:space]), int64(number), err == nil
}
