// Package ninja reads ninja's log and graph, and says where a build's elapsed
// time went.
//
// It never runs ninja. Analysis must work on a tree from another machine, and
// a ninja of another version would throw the log away.
package ninja

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/input"
)

// Signature is how a log starts.
const Signature = "# ninja log v"

// Step is one command. Times are nanoseconds from the start of its ninja run.
type Step struct {
	Outputs    []string
	Start, End int64
	// Weighted shares each instant equally among the steps then running, and Alone
	// is the time in which the step was the only one. Run.Schedule fills them in.
	Weighted float64
	Alone    int64

	stamp int64 // the log's mtime: when the command started, or wrote its output
	hash  string
}

// Name is the first of the outputs.
func (s Step) Name() string { return s.Outputs[0] }

// Duration is how long the command ran.
func (s Step) Duration() int64 { return s.End - s.Start }

// Log is every step that a .ninja_log holds, in file order.
type Log struct {
	Version  int
	Steps    []Step
	BadLines int
}

// The versions that are known to have the same lines.
const firstVersion, lastVersion = 5, 7

// ReadLog also reads a version after the last known one, if its lines are unchanged.
func ReadLog(r io.Reader) (*Log, error) {
	lines := input.Lines(r)
	lines.Scan()
	version, ok := strings.CutPrefix(strings.TrimSpace(lines.Text()), Signature)
	if !ok {
		return nil, errors.New("not a ninja log: it does not start with " + Signature)
	}
	log := &Log{}
	log.Version, _ = strconv.Atoi(version)
	if log.Version < firstVersion {
		return nil, fmt.Errorf("ninja log version %.10s is not supported, only %d and later", version, firstVersion)
	}
	type identity struct {
		start, end int64
		hash       string
	}
	known := map[identity]int{}
	size := limit{noun: "line", maxItems: 800_000, maxBytes: 96 << 20}
	for lines.Scan() {
		if err := size.take(len(lines.Bytes())); err != nil {
			return nil, err
		}
		line := lines.Text()
		if line == "" || line[0] == '#' {
			continue
		}
		step, ok := parseStep(line)
		if !ok {
			log.BadLines++
			continue
		}
		// A command with several outputs has a line for each. The same output
		// again is a later run in which the command took just as long.
		id := identity{step.Start, step.End, step.hash}
		if at, seen := known[id]; seen && log.Steps[at].Name() != step.Name() {
			log.Steps[at].Outputs = append(log.Steps[at].Outputs, step.Name())
			log.Steps[at].stamp = max(log.Steps[at].stamp, step.stamp)
			continue
		}
		known[id] = len(log.Steps)
		log.Steps = append(log.Steps, step)
	}
	if log.Version > lastVersion && log.BadLines > len(log.Steps) {
		return nil, fmt.Errorf("the lines of ninja log version %d are not those of versions %d to %d",
			log.Version, firstVersion, lastVersion)
	}
	if errors.Is(lines.Err(), io.ErrUnexpectedEOF) {
		return nil, errors.New("it is compressed and cut off, so its latest run is missing")
	}
	return log, lines.Err()
}

func parseStep(line string) (Step, bool) {
	fields := strings.SplitN(line, "\t", 6)
	if len(fields) != 5 || fields[3] == "" {
		return Step{}, false
	}
	start, startErr := strconv.ParseInt(fields[0], 10, 32)
	end, endErr := strconv.ParseInt(fields[1], 10, 32)
	stamp, stampErr := strconv.ParseInt(fields[2], 10, 64)
	step := Step{
		Outputs: []string{canonical(fields[3])}, hash: fields[4], stamp: max(stamp, 0),
		Start: start * int64(time.Millisecond), End: end * int64(time.Millisecond),
	}
	return step, errors.Join(startErr, endErr, stampErr) == nil && 0 <= start && start <= end
}

// Format is the log that ninja keeps of its steps.
const Format = "ninja log"

// Recognize reports whether a file that starts with head is one.
func Recognize(head []byte) bool { return bytes.HasPrefix(head, []byte(Signature)) }
