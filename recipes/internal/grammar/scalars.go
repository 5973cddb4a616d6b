package grammar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/recipes/internal/document"
)

// Auto leaves the number of runs to the runner.
const Auto = "auto"

// signals are those of signal(7) that a program can be asked to end with.
const signals = "INT TERM HUP QUIT KILL USR1 USR2 ABRT ALRM PIPE"

func textSchema() object { return object{"type": []string{"string", "number", "boolean"}} }

// orParam also lets a {{name}} stand for the value.
func orParam(schemas ...any) object {
	return object{"anyOf": append(schemas, object{"type": "string", "pattern": `\{\{.+\}\}`})}
}

func text() shape { return scalar("text", textSchema(), nil) }

// argument keeps null and ~ as typed, too.
func argument() shape { return nullable(text()) }

func boolean() shape {
	return scalar("true or false", orParam(object{"enum": []any{true, false, "yes", "no", "on", "off"}}), func(s string) error {
		if _, ok := resolved.ParseBool(s); !ok {
			return fmt.Errorf("%q is neither true nor false", s)
		}
		return nil
	})
}

func choice(words ...string) shape {
	return scalar(strings.Join(words, " or "), orParam(object{"enum": words}), func(s string) error {
		if !slices.Contains(words, s) {
			return fmt.Errorf("unknown value %q%s", s, suggest.Hint(s, words))
		}
		return nil
	})
}

func atLeast(least int, s string) error {
	number, err := strconv.ParseInt(strings.TrimSuffix(s, ".0"), 10, 32)
	if errors.Is(err, strconv.ErrRange) && number > 0 {
		return fmt.Errorf("%s is too large, and past the limit of any plan", s)
	}
	if err != nil || int(number) < least {
		return fmt.Errorf("%q is not a whole number from %d up", s, least)
	}
	return nil
}

func count(least int) shape {
	return scalar("a whole number", orParam(object{"type": "integer", "minimum": least}), func(s string) error {
		return atLeast(least, s)
	})
}

func countUpTo(most int) shape {
	return scalar("a whole number", orParam(object{"type": "integer", "minimum": 1, "maximum": most}), func(s string) error {
		if number, _ := strconv.ParseFloat(s, 64); number > float64(most) {
			return fmt.Errorf("%s is past the limit of %d", s, most)
		}
		return atLeast(1, s)
	})
}

func runs() shape {
	schema := orParam(object{"type": "integer", "minimum": 1}, object{"const": Auto})
	return scalar("a whole number or auto", schema, func(s string) error {
		if s == Auto {
			return nil
		}
		return atLeast(1, s)
	})
}

func duration() shape {
	schema := orParam(object{"type": "string", "pattern": `^([0-9.]+ ?(ns|us|µs|ms|s|m|h) ?)+$`}, object{"const": 0})
	return scalar("a duration such as 30s", schema, func(s string) error {
		_, err := units.ParseDuration(s)
		return err
	})
}

func positiveDuration() shape {
	return duration().with(func(c *Checker, what string, n *document.Node) {
		if length, err := units.ParseDuration(n.Text); err == nil && length == 0 {
			c.complain(n.At, what, errors.New("it must be longer than 0, such as 10s"))
		}
	})
}

func percent() shape {
	return scalar("a percentage such as 5%", orParam(object{"type": "string", "pattern": `^[0-9.]+ ?%$`}), func(s string) error {
		_, err := units.ParsePercent(s)
		return err
	})
}

func precision() shape {
	return percent().with(func(c *Checker, what string, n *document.Node) {
		if width, err := units.ParsePercent(n.Text); err == nil && width == 0 {
			c.complain(n.At, what, errors.New("no number of runs reaches 0%; try 1%"))
		}
	})
}

func quantity() shape {
	return scalar("a number, with or without a unit", object{"type": []string{"string", "number"}}, func(s string) error {
		_, _, isNumber := units.Split(s)
		if _, err := units.ParseDuration(s); err != nil && !isNumber {
			return fmt.Errorf("%q is not a quantity such as 60, 1.5s or 2GiB", s)
		}
		return nil
	})
}

// SignalName spells sigint, SIGINT and INT alike.
func SignalName(s string) string { return strings.TrimPrefix(strings.ToUpper(s), "SIG") }

func signal() shape {
	names := strings.Fields(signals)
	return scalar("a signal's name", object{"type": "string", "examples": names}, func(s string) error {
		if !slices.Contains(names, SignalName(s)) {
			return fmt.Errorf("unknown signal %q%s", s, suggest.Hint(SignalName(s), names))
		}
		return nil
	})
}

func glob() shape {
	return scalar("a glob", textSchema(), func(s string) error {
		if s == "" || !doublestar.ValidatePattern(s) {
			return fmt.Errorf(`%q is not a glob; close each [ and {, or put \ before it`, s)
		}
		return nil
	})
}

func compile(s string) (*regexp.Regexp, error) {
	if s == "" {
		return nil, errors.New("the regular expression is empty")
	}
	compiled, err := regexp.Compile(s)
	if err != nil {
		return nil, fmt.Errorf(`bad regular expression: %s; the syntax is RE2, without look-around, and \ makes a character plain`,
			strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return compiled, nil
}

func expression() shape {
	return scalar("a regular expression", textSchema(), func(s string) error {
		_, err := compile(s)
		return err
	})
}

func numberPattern() shape {
	return scalar("a regular expression", textSchema(), func(s string) error {
		compiled, err := compile(s)
		if err == nil && compiled.NumSubexp() == 0 {
			return errors.New("the pattern has no group; put the number in brackets, as in 'took ([0-9.]+)'")
		}
		return err
	})
}
