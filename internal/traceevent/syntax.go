package traceevent

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// The functions here take an index and return the index after what they read,
// or one of these.
const (
	short     = -1 // the data ends first
	malformed = -2
)

const maxDepth = 256

func skipSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

func skipDigits(data []byte, i int) int {
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	return i
}

// isScalarByte admits more than JSON does, since Python writes NaN and Infinity.
func isScalarByte(c byte) bool {
	return c-'0' <= 9 || (c|0x20)-'a' < 26 || c == '.' || c == '-' || c == '+'
}

func scanValue(data []byte, i int) (value Value, end int) {
	end = skipValue(data, i, 0)
	if end < 0 {
		return nil, end
	}
	return data[i:end], end
}

func skipValue(data []byte, i, depth int) int {
	if i >= len(data) {
		return short
	}
	switch data[i] {
	case '"':
		return skipString(data, i)
	case '{':
		return skipContainer(data, i, depth+1, '}')
	case '[':
		return skipContainer(data, i, depth+1, ']')
	}
	for end := i; end < len(data); end++ {
		if isScalarByte(data[end]) {
			continue
		}
		if end == i {
			return malformed
		}
		return end
	}
	return short
}

func skipContainer(data []byte, i, depth int, closer byte) int {
	if depth > maxDepth {
		return malformed
	}
	for i = skipSpace(data, i+1); i < len(data); {
		if data[i] == closer {
			return i + 1
		}
		if closer == '}' {
			_, i = scanKey(data, i)
			if i < 0 {
				return i
			}
		}
		i = skipValue(data, skipSpace(data, i), depth)
		if i < 0 {
			return i
		}
		i = nextElement(data, i, closer)
		if i < 0 {
			return i
		}
	}
	return short
}

// nextElement moves from the end of a value to the next element or the closer.
func nextElement(data []byte, i int, closer byte) int {
	i = skipSpace(data, i)
	switch {
	case i == len(data):
		return short
	case data[i] == closer:
		return i
	case data[i] == ',':
		return skipSpace(data, i+1)
	}
	return malformed
}

// scanKey reads a quoted key and its colon.
func scanKey(data []byte, i int) (key Value, end int) {
	if data[i] != '"' {
		return nil, malformed
	}
	end = skipString(data, i)
	if end < 0 {
		return nil, end
	}
	switch colon := skipSpace(data, end); {
	case colon == len(data):
		return nil, short
	case data[colon] == ':':
		return data[i:end], colon + 1
	}
	return nil, malformed
}

func skipString(data []byte, i int) int {
	if end := plainStringEnd(data, i); end > 0 {
		return end
	}
	for from := i + 1; ; {
		n := bytes.IndexByte(data[from:], '"')
		if n < 0 {
			return short
		}
		quote := from + n
		backslashes := 0
		for data[quote-1-backslashes] == '\\' {
			backslashes++
		}
		from = quote + 1
		if backslashes%2 == 0 {
			return from
		}
	}
}

// plainStringEnd finds the end of a short string without escapes, eight bytes
// at a time, which beats a call to IndexByte. For any other it returns 0.
func plainStringEnd(data []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at := i + 1; at < i+65 && at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		quotes, backslashes := word^('"'*ones), word^('\\'*ones)
		// The lowest high bit that this leaves marks the first zero byte of either.
		if found := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs; found != 0 {
			at += bits.TrailingZeros64(found) / 8
			if data[at] == '"' {
				return at + 1
			}
			return 0
		}
	}
	return 0
}
