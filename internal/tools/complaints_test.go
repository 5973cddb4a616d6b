package tools

import (
	"fmt"
	"strings"
	"testing"
)

func TestComplaintsAreTheLastLinesWithoutColours(t *testing.T) {
	var c Complaints
	fmt.Fprint(&c, strings.Repeat("noise\n", 5000))
	fmt.Fprint(&c, "one\r\n\x1b[31mtw")
	fmt.Fprint(&c, "o\x1b[0m\n\nthree\n")
	if got := c.String(); got != "one; two; three" {
		t.Errorf("got %q", got)
	}
}
