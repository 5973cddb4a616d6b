package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/units"
)

// largestDocument bounds a JSON document, which is held whole.
const largestDocument = 64 << 20

// valueCost is about how many bytes a value takes.
const valueCost = 240

// content is what one file holds.
type content struct {
	figures []figure
	// rounded are the figures that were printed for people.
	rounded  []figure
	failures []string
	skipped  input.Skipped
	// certain says that the file is a benchmark's, whether or not it could be read.
	certain bool
	// documents counts the JSON documents of Google Benchmark and hyperfine.
	documents int
	// selfTimed says that the results are those of a program that chooses its own iteration count.
	selfTimed bool
}

// fail records a benchmark that gave no result, once for all its repetitions.
func (c *content) fail(message string) {
	if !slices.Contains(c.failures, message) {
		c.failures = append(c.failures, message)
	}
}

// reader finds results among any other output.
type reader struct {
	found   content
	golang  *goLines
	console console
	// document is a JSON document of several lines while it lasts, and start its first line.
	document []byte
	start    int
	faults   []error
}

func read(from io.Reader) (content, error) {
	r := reader{golang: newGoLines()}
	lines := input.Lines(from)
	budget := input.Budget{MiB: 256, Of: "results"}
	for number := 1; lines.Scan(); number++ {
		before := r.kept()
		r.add(input.Plain(lines.Bytes()), number)
		if added := r.kept() - before; added > 0 {
			budget.Spend(added*valueCost + len(lines.Bytes()))
		}
		if err := budget.Err(); err != nil {
			return content{certain: true}, err
		}
		if len(r.document) > largestDocument {
			return content{certain: true}, fmt.Errorf("the JSON from line %d on is larger than 64 MiB", r.start)
		}
	}
	if len(r.document) > 1 {
		r.endDocument()
	}
	r.golang.read(&r.found)
	r.found.rounded = r.console.figures()
	r.found.selfTimed = r.found.selfTimed || r.found.documents > 0 || len(r.found.rounded) > 0
	return r.found, errors.Join(append(r.faults, lines.Err())...)
}

// kept counts the values that are held, and what else takes as much memory.
func (r *reader) kept() int {
	const failureCost = 100 // each is looked for among the earlier ones
	return len(r.found.figures) + failureCost*len(r.found.failures) + len(r.faults) +
		r.golang.kept + len(r.golang.pending) + r.console.kept
}

// add costs a few comparisons for a line that starts with neither a brace nor a known word.
func (r *reader) add(line []byte, number int) {
	trimmed := bytes.TrimSpace(line)
	if len(trimmed) == 0 {
		return
	}
	if len(r.document) == 1 && !opensDocument(line) {
		r.document = nil
	}
	standsAlone := len(trimmed) == 1 && line[0] == trimmed[0]
	switch {
	case r.document != nil:
		r.document = append(r.document, '\n')
		r.document = append(r.document, line...)
		if standsAlone && line[0] == '}' {
			r.endDocument()
		}
	case trimmed[0] != '{':
		if !r.console.add(line) {
			r.golang.add(line, number, &r.found)
		}
	case standsAlone:
		r.document, r.start = []byte{'{'}, number
	case opensDocument(trimmed[1:]):
		r.document, r.start = trimmed, number
		r.endDocument()
	case bytes.Contains(trimmed, []byte(`"Action":"output"`)):
		r.golang.addEvent(trimmed, number, &r.found)
	case bytes.Contains(trimmed, []byte(`"name"`)):
		r.found.jsonLine(trimmed, number)
	}
}

func (r *reader) endDocument() {
	if err := r.found.document(r.document, r.start); err != nil {
		r.faults = append(r.faults, err)
	}
	r.document = nil
}

func opensDocument(text []byte) bool {
	text = bytes.TrimSpace(text)
	return slices.ContainsFunc([]string{`"context"`, `"benchmarks"`, `"results"`}, func(key string) bool {
		return bytes.HasPrefix(text, []byte(key))
	})
}

// jsonLine reads {"name", "value", "unit", "better"}. Structured logs have names
// and values too, so a line with other keys counts only if it has "better", or
// a unit for its number.
func (c *content) jsonLine(line []byte, number int) {
	var object map[string]any
	if json.Unmarshal(line, &object) != nil {
		if bytes.HasPrefix(bytes.TrimSpace(line[1:]), []byte(`"name"`)) {
			c.skipped.Add(number)
		}
		return
	}
	name, _ := object["name"].(string)
	value, isNumber := object["value"].(float64)
	unit, isText := object["unit"].(string)
	better := object["better"]
	marked := better != nil || isNumber && isText
	for key := range object {
		if key != "name" && key != "value" && key != "unit" && !marked {
			return
		}
	}
	stated, _ := better.(string)
	unitIsBad := !isText && object["unit"] != nil
	directionIsBad := better != nil && direction(stated) == ""
	if strings.TrimSpace(name) == "" || !isNumber || unitIsBad || directionIsBad {
		c.skipped.Add(number)
		c.certain = c.certain || better != nil
		return
	}
	result := inUnit(name, value, unit)
	result.better = cmp.Or(direction(stated), result.better)
	c.figures = append(c.figures, result)
	c.selfTimed = c.selfTimed || object["iterations"] != nil && result.better != ""
}

// direction is empty for any word but lower and higher.
func direction(word string) report.Direction {
	if word == string(report.Lower) || word == string(report.Higher) {
		return report.Direction(word)
	}
	return ""
}

// inUnit turns times into nanoseconds and sizes into bytes. Less of either is
// better, and more of a rate.
func inUnit(name string, value float64, unit string) figure {
	modelUnit, scale := analyzer.ModelUnit(unit)
	if units.NanosecondsIn(unit) > 0 {
		modelUnit, scale = report.Nanoseconds, units.NanosecondsIn(unit)
	}
	f := figure{name: name, value: value * scale, unit: modelUnit}
	switch {
	case f.unit == report.Nanoseconds || f.unit == report.Bytes || analyzer.IsTimePerOperation(unit):
		f.better = report.Lower
	case strings.HasSuffix(unit, "/s") || strings.HasSuffix(unit, "/sec"):
		f.better = report.Higher
	}
	return f
}
