package results

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/secret"
)

// console reads what Google Benchmark and hyperfine print for people, which is all that they
// give by default. Its times are rounded, so they count only where there is no JSON.
type console struct {
	tables   [][]googleRun  // the rows under each of Google Benchmark's headings
	calls    int            // of hyperfine
	command  string         // whose time hyperfine prints next
	commands map[string]int // how often this call of hyperfine has had each
	times    []figure
	kept     int // about how many values are held
}

var (
	googleHeading    = lazyregexp.New(`^Benchmark +Time +CPU +Iterations`)
	googleRow        = lazyregexp.New(`^(\S.*?) +([\d.e+]+) (ns|us|ms|s) +([\d.e+]+) (?:ns|us|ms|s) +\d+(?: |$)`)
	hyperfineCommand = lazyregexp.New(`^Benchmark #?(\d+): (.+)`)
	hyperfineTime    = lazyregexp.New(`^  Time \((?:mean ± σ|abs ≡)\): +([\d.]+) (\S+)`)
)

// add reports whether the line is one of theirs.
func (c *console) add(line []byte) bool {
	if bytes.HasPrefix(line, []byte("Benchmark ")) {
		return c.addHeading(line)
	}
	return c.command != "" && c.addTime(line) || len(c.tables) > 0 && c.addRow(line)
}

func (c *console) addHeading(line []byte) bool {
	if googleHeading().Match(line) {
		c.tables = append(c.tables, nil)
		c.kept++
		return true
	}
	parts := hyperfineCommand().FindSubmatch(line)
	if parts == nil {
		return false
	}
	if c.commands == nil || string(parts[1]) == "1" {
		c.commands = map[string]int{}
		c.calls++
	}
	c.kept++
	c.command = numbered(string(parts[2]), c.commands)
	return true
}

// numbered tells apart the results of a command that hyperfine has twice, as
// with two --prepare commands. Those are no repetitions. The name holds no secret.
func numbered(command string, seen map[string]int) string {
	command = secret.HideInCommand(command)
	seen[command]++
	if seen[command] == 1 {
		return command
	}
	return fmt.Sprintf("%s#%d", command, seen[command])
}

func (c *console) addTime(line []byte) bool {
	parts := hyperfineTime().FindSubmatch(line)
	if parts == nil {
		return false
	}
	if value, err := strconv.ParseFloat(string(parts[1]), 64); err == nil {
		time := inUnit(c.command+".time", value, string(parts[2]))
		time.command, time.run = c.command, c.calls
		c.times = append(c.times, time)
	}
	c.command = ""
	return true
}

// addRow gives a row the keys that it has in Google Benchmark's JSON.
func (c *console) addRow(line []byte) bool {
	parts := googleRow().FindSubmatch(line)
	if parts == nil {
		return false
	}
	row := googleRun{"run_name": string(parts[1]), "time_unit": string(parts[3])}
	for _, aggregate := range []string{"mean", "median", "stddev"} {
		if name, isAggregate := strings.CutSuffix(string(parts[1]), "_"+aggregate); isAggregate {
			row["run_name"], row["aggregate_name"] = name, aggregate
		}
	}
	for key, text := range map[string][]byte{"real_time": parts[2], "cpu_time": parts[4]} {
		if value, err := strconv.ParseFloat(string(text), 64); err == nil {
			row[key] = value
		}
	}
	c.kept += len(row)
	last := len(c.tables) - 1
	c.tables[last] = append(c.tables[last], row)
	return true
}

func (c *console) figures() []figure {
	var figures []figure
	for i, rows := range c.tables {
		var table content
		table.google(rows)
		setRun(table.figures, i+1)
		figures = append(figures, table.figures...)
	}
	return append(figures, c.times...)
}
