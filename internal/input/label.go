package input

import (
	"bytes"
	"io"
)

// LabelIn gives a label that starts several lines in the first MiB of a text, or "".
//
// These labels are not taken off as stamps are. They mark the output of programs
// that ran side by side, and without them the mix would pass for one program's.
func LabelIn(printed io.Reader) string {
	seen := map[string]bool{}
	for lines := Lines(io.LimitReader(printed, logHead)); lines.Scan(); {
		line := lines.Bytes()
		c := cursor(line)
		if c.takeTeamCity() {
			return string(line[:len(line)-len(c)])
		}
		if c.takeRank() {
			label := string(line[:len(line)-len(c)])
			if seen[label] { // the numbers of a list or a backtrace come once each
				return label
			}
			seen[label] = true
		}
	}
	return ""
}

// takeRank passes the test of ctest -V, or the rank of srun -l or of mpirun --tag-output.
func (c *cursor) takeRank() bool {
	if c.takeAny("N: ", "_N: ") {
		return true
	}
	at := *c
	if !at.takeAny("[N,N]", "[w@N,N]") || !at.takeAny("<stdout>:", "<stderr>:") {
		return false
	}
	*c = at
	return true
}

// takeTeamCity passes a time and a level. The names of blocks follow, which may be any text.
func (c *cursor) takeTeamCity() bool {
	at := *c
	if !at.take("[99:99:99]") || len(at) < 2 || !bytes.ContainsAny(at[:1], " iWEF") || at[1] != ':' {
		return false
	}
	*c = at[2:]
	return true
}
