// Package collapsed reads the text form of stacks that flame graph tools share.
//
// It holds nothing but names, so the kind of a frame is read from its spelling,
// here and nowhere later.
package collapsed

import (
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/stacks"
)

// Column says which weight of a line is read.
type Column string

// A line has only one, or the two that FlameGraph's difffolded.pl writes.
const (
	Only   Column = ""
	Before Column = "before"
	After  Column = "after"
)

// ColumnLabel tells the results of those two apart.
const ColumnLabel = "column"

// Reader reads one column of a text.
type Reader struct {
	Column Column
	// Decimals makes the weights whole: a Sample weighs its line's weight times 10^Decimals.
	Decimals int
	// Skipped has the lines that are neither stacks, nor blank, nor # comments.
	Skipped input.Skipped

	budget input.Budget
}

// Event describes the samples. The format does not say what they measure, and it is CPU time by custom.
func (r *Reader) Event() observed.Event {
	if r.Decimals > 0 {
		return observed.Event{Name: "weight", Unit: "count", OfTime: true}
	}
	return observed.Event{Name: "samples", Unit: "count", OfTime: true}
}

// Refusal is not nil if the text holds more than is read.
func (r *Reader) Refusal() error { return r.budget.Err() }

// FindDecimals gives as many decimals as the text's weights have, or as keep their sum exact.
func (r *Reader) FindDecimals(text io.Reader) (decimals int) {
	var sum float64
	for lines := input.Lines(text); lines.Scan(); {
		line := bytes.TrimSpace(lines.Bytes())
		_, weight, ok := r.split(line)
		if !ok || isRemark(line) {
			continue
		}
		sum += weight.value
		if weight.value != math.Trunc(weight.value) {
			_, fraction, _ := strings.Cut(strconv.FormatFloat(weight.value, 'f', -1, 64), ".")
			decimals = max(decimals, len(fraction))
		}
	}
	const exactDigits = 15
	if decimals == 0 {
		return 0
	}
	return min(decimals, max(exactDigits-int(math.Ceil(math.Log10(sum))), 1), 30)
}

// Samples reads lines of the form "root;…;leaf WEIGHT".
func (r *Reader) Samples(text io.Reader) observed.Samples {
	r.budget = input.Budget{MiB: 200, Of: "names"}
	return func(visit func(*observed.Sample)) error {
		var sum int64
		var sample observed.Sample
		var table stacks.Table
		frames := map[string]*stacks.Interned{}
		python := &stacks.Module{Name: "Python"}
		lines := input.Lines(text)
		for number := 1; lines.Scan(); number++ {
			line := bytes.TrimSpace(lines.Bytes())
			if isRemark(line) {
				continue
			}
			stack, weight, ok := r.split(line)
			count, fits := weight.whole(r.Decimals)
			// After a failed read the last line may have lost digits of its count.
			if !ok || !fits || count > math.MaxInt64-sum || lines.Err() != nil {
				r.Skipped.Add(number)
				continue
			}
			sum += count
			sample = observed.Sample{Weight: count, Stack: sample.Stack[:0]}
			for spelled := range bytes.SplitSeq(stack, []byte{';'}) {
				frame := frames[string(spelled)]
				if frame == nil {
					name := string(spelled)
					frame = table.Intern(stacks.ParseCollapsed(name, python))
					frames[name] = frame
					r.budget.Spend(600 + len(name))
				}
				sample.Stack = append(sample.Stack, frame)
			}
			if err := r.budget.Err(); err != nil {
				return err
			}
			visit(&sample)
		}
		return lines.Err()
	}
}

func isRemark(line []byte) bool { return len(line) == 0 || line[0] == '#' }

func (r *Reader) split(line []byte) (stack []byte, w weight, ok bool) {
	stack, last, ok := splitWeight(line)
	if r.Column == Only || !ok {
		return stack, last, ok
	}
	stack, first, ok := splitWeight(stack)
	if r.Column == Before {
		return stack, first, ok
	}
	return stack, last, ok
}

// weight keeps a count beside its value, which is not exact from 2^53 on.
type weight struct {
	value   float64
	count   int64
	isCount bool
}

func (w weight) whole(decimals int) (count int64, fits bool) {
	if w.isCount && decimals == 0 {
		return w.count, true
	}
	scaled := math.Round(w.value * math.Pow10(decimals))
	return int64(scaled), scaled < math.MaxInt64
}

// splitWeight splits at the last space, since names hold spaces too.
func splitWeight(line []byte) (stack []byte, w weight, ok bool) {
	space := bytes.LastIndexAny(line, " \t")
	text := line[space+1:]
	digits := bytes.TrimPrefix(text, []byte(".")) // bc writes a half as .5
	if space < 0 || len(digits) == 0 || digits[0]-'0' > 9 || input.HasHole(line) {
		return nil, weight{}, false
	}
	stack = bytes.TrimSpace(line[:space])
	if !bytes.ContainsAny(text, ".eE") {
		count, err := strconv.ParseUint(string(text), 10, 63)
		return stack, weight{float64(count), int64(count), true}, err == nil
	}
	value, err := strconv.ParseFloat(string(text), 64)
	return stack, weight{value: value}, err == nil && value < math.MaxInt64 && !bytes.ContainsAny(text, "xX")
}
