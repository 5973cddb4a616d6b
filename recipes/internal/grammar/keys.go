// Package grammar says what a recipe may hold.
//
// Each key is one entry of one table, with a shape made of small parts that
// both check a value and describe it. So the checks, the hints for typos and
// the JSON Schema cannot drift apart.
package grammar

import (
	"sync"

	"github.com/perfrig/perfrig/internal/resolved"
)

// Level is a kind of layer.
type Level int

// The levels, as a set.
const (
	Top Level = 1 << iota
	Workload
	Variant
	Pass
	CommandLine

	anyLevel = Top | Workload | Variant | Pass | CommandLine
	outer    = Top | Workload | CommandLine
)

func (l Level) String() string {
	return map[Level]string{Top: "recipe", Workload: "workload", Variant: "variant", Pass: "pass", CommandLine: "command line"}[l]
}

const maxCopies = 1024

// key is a key of a layer.
type key struct {
	name   string
	levels Level
	shape  shape
	help   string
}

// sharedKeys serves all checkers, which only read it.
var sharedKeys = sync.OnceValue(keys)

// keys is every key of a recipe.
func keys() []key {
	return []key{
		{"name", Top | Workload | CommandLine, label(), "Names the run's folder, or a workload."},
		{"description", anyLevel, verbatim(text()), "What this is for."},
		{"workloads", Top, workloads(), "Several workloads, each a layer over the top level."},
		{"variants", outer, mapOf(label(), layer(Variant)), "Versions to compare. The first is the baseline."},
		{"passes", outer | Variant, mapOf(passName(), layer(Pass)), "Extra executions that probe rather than measure."},
		{"enabled", Pass, boolean(), "With false, the pass runs only when --pass names it."},
		{"matrix", outer, mapOf(paramName(), matrixValues()), "One workload for each combination of these params."},
		{"params", anyLevel, mapOf(paramName(), param()),
			"Values for {{name}}. Null is required, and --set overrides."},

		{"command", anyLevel, command(), "A list is executed directly, a string as a shell would."},
		{"args", anyLevel, oneOrList(argument()), "Appended to the command."},
		{"attach", anyLevel, attach(), "Watch what already runs, in place of a command."},
		{"dir", anyLevel, text(), "The working folder, from the recipe file."},
		{"revision", anyLevel, text(), "Run in a work tree of this git commit."},
		{"env", anyLevel, mapOf(variableName(), nullable(text())),
			"Variables for the command and its hooks. Null unsets."},
		{"record_env", anyLevel, oneOrList(variablePattern()),
			"Inherited variables to record, and to set again in a repeat."},
		{"input", anyLevel, text(), "A file for standard input, from dir."},
		{"send", anyLevel, oneOrList(glob()),
			"Files and folders that --on copies to the other host, from the recipe file."},
		{"wrap", anyLevel, command(), "A tool to put in front of the command, as a list or plain words."},
		{"services", anyLevel, services(), "Servers that run beside the command, and are measured as it is."},
		{"companion", anyLevel, companion(), "A service that is not measured."},
		{"copies", anyLevel, countUpTo(maxCopies), "Copies of the command that start together in each round."},
		{"placement", anyLevel, choice(resolved.OnCores, resolved.OnSiblings, resolved.Anywhere),
			"The CPUs to which copies are pinned. The default is cores."},

		{"build", anyLevel, command(), "An untimed hook that runs once."},
		{"build_mode", anyLevel, text(), "A label such as release. Only equal ones compare."},
		{"before", anyLevel, command(), "An untimed hook ahead of each execution."},
		{"after", anyLevel, command(), "An untimed hook after each execution."},
		{"cleanup", anyLevel, command(), "An untimed hook that runs once, after the last execution of a workload."},

		{"runs", anyLevel, runs(), "Measured executions: 1, or 10 with variants. With auto, perfrig chooses."},
		{"min_runs", anyLevel, count(1), "The fewest executions that perfrig may choose."},
		{"max_runs", anyLevel, count(1), "The most executions that perfrig may choose, also for a precision."},
		{"warmup", anyLevel, count(0), "Executions ahead of the measured ones."},
		{"order", anyLevel, choice(resolved.Interleaved, resolved.Fixed),
			"The order within a round: random from a recorded seed, or as written."},
		{"precision", anyLevel, precision(), "Add rounds until the interval is this narrow."},
		{"budget", anyLevel, duration(),
			"The most time to spend on reaching the precision, or on deciding the limits."},
		{"timeout", anyLevel, duration(), "An execution that takes longer is killed and has failed. " +
			"Before and after each get as long, and at least 10s."},
		{"stop", anyLevel, stop(), "Ends a workload that never exits, as a success."},
		{"pty", anyLevel, boolean(), "Run on a terminal, which merges stdout and stderr."},
		{"ignore_failure", anyLevel, boolean(), "Count executions that exit with a status other than 0."},
		{"same_output", Top | Workload | Variant | CommandLine, boolean(),
			"Fail a variant whose stdout is not the baseline's."},

		{"host", anyLevel, host(), "Knobs that are set before the run and restored after it."},
		{"capture", anyLevel, oneOrList(capture()),
			"What to record beside output and times. The default is [counters]."},
		{"collect", anyLevel, oneOrList(glob()), "Files to keep, if the execution wrote them."},
		{"require", anyLevel, oneOrList(requirement()), "Data without which an execution has failed."},
		{"metrics", anyLevel, mapOf(metricName(), metric()), "Numbers to read from the output."},
		{"limits", anyLevel, mapOf(limitName(), limit()), "Bounds on metrics, for a gate in CI."},
	}
}

func param() shape {
	value := oneOrList(argument())
	return nullable(either(value, record(
		field{"default", nullable(value), "The value unless a later layer or --set gives one."},
		field{"optional", verbatim(boolean()), "It may stay unset. What uses it is then dropped."},
		field{"pattern", verbatim(expression()), "A regular expression that the whole value must match."},
		field{"excludes", oneOrList(declaredParam()), "Params that may not be set together with this one."},
		field{"from", command(), "A command that prints the value."},
		field{"help", verbatim(text()), "What it means."},
	).with(exclusive("default", "from"))))
}

func attach() shape {
	return record(
		field{"pid", count(1), "The process to watch."},
		field{"all", boolean(), "Watch the whole system."},
		field{"duration", positiveDuration(), "For how long."},
	).needs("duration").needs("pid", "all").with(exclusive("pid", "all"))
}

func stop() shape {
	return record(
		field{"output", expression(), "When a line of output matches this regular expression."},
		field{"file", glob(), "When the execution has written a file that matches."},
		field{"elapsed", positiveDuration(), "After this long."},
		field{"signal", signal(), "Sent to the main process. The default is INT."},
		field{"grace", duration(), "The time until the process tree is killed. The default is 10s."},
	).needs("output", "file", "elapsed")
}

func requirement() shape {
	return either(glob(), record(
		field{"file", glob(), "A file that the execution must write."},
		field{"output", expression(), "A regular expression that a line of output must match."},
		field{"hint", text(), "Shown when the data is missing."},
	).needs("file", "output"))
}

func metric() shape {
	return either(numberPattern(), record(
		field{"pattern", numberPattern(), "A regular expression whose first group is the number."},
		field{"unit", text(), "The unit in which the number is printed."},
		field{"better", choice("lower", "higher"), "Which way is an improvement."},
		field{
			"reduce", choice("last", "first", "mean", "median", "min", "max", "sum"),
			"What to make of several matches. The default is last.",
		},
		field{"service", text(), "Read the output of this service, or with companion that of the companion."},
	).needs("pattern"))
}

func limit() shape {
	return record(
		field{"min", quantity(), "The least value allowed."},
		field{"max", quantity(), "The greatest value allowed."},
		field{"worse_by", percent(), "The most by which it may be worse than the baseline."},
	).needs("min", "max", "worse_by")
}

func host() shape {
	knob := either(text(), record(
		field{"value", text(), "The setting."},
		field{"optional", boolean(), "Go on without it where the host lacks it."},
	).needs("value"))
	return either(text(), mapOf(label(), knob)).with(knownKnobs)
}

func capture() shape {
	return either(text(), mapOf(label(), nullable(mapOf(label(), anything())))).with(knownCapture)
}

func command() shape { return either(text(), listOf(argument())) }

func workloads() shape { return listOf(layer(Workload)).with(namedOnce) }

func matrixValues() shape { return oneOrList(oneOrList(argument())).with(distinctValues) }
