package input

import (
	"bufio"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSkippingLosesNoLineWithAWord(t *testing.T) {
	pieces := []string{"\n", "\r", "\r\n", "rate=", "ra", "te=", "\x1b[1m", "7", strings.Repeat("noise\n", 2000), strings.Repeat("x", 9000)}
	withWord := func(lines *bufio.Scanner) (found []string) {
		for lines.Scan() {
			if line := string(Plain(lines.Bytes())); strings.Contains(line, "rate=") {
				found = append(found, line)
			}
		}
		return found
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "pieces"), "")
		got := withWord(LinesWith(strings.NewReader(text), [][]byte{[]byte("rate=")}))
		if want := withWord(Lines(strings.NewReader(text))); !slices.Equal(got, want) {
			t.Fatalf("got %d lines, want %d", len(got), len(want))
		}
	})
}

func TestStretchesWithoutAWordAreSkipped(t *testing.T) {
	count := 0
	for lines := LinesWith(strings.NewReader(strings.Repeat("y\n", 100_000)), [][]byte{[]byte("rate=")}); lines.Scan(); {
		count++
	}
	if count > 100 {
		t.Errorf("gave %d lines", count)
	}
}
