package view

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// Missing reports whether a cell holds no figure.
func Missing(cell any) bool {
	value := reflect.ValueOf(cell)
	return cell == nil || value.CanFloat() && !stats.Finite(value.Float())
}

// Exact prints a cell for programs: numbers in full and unscaled, whole ones
// without an exponent, and a missing one as nothing.
func Exact(cell any) string {
	switch value := reflect.ValueOf(cell); {
	case Missing(cell):
		return ""
	case value.CanInt():
		return strconv.FormatInt(value.Int(), 10)
	case value.CanUint():
		return strconv.FormatUint(value.Uint(), 10)
	case value.CanFloat() && value.Float() == 0:
		return "0" // never -0
	case value.CanFloat() && math.Abs(value.Float()) < 1e-6:
		return strconv.FormatFloat(value.Float(), 'e', -1, 64)
	case value.CanFloat():
		return strconv.FormatFloat(value.Float(), 'f', -1, 64)
	case value.Kind() == reflect.String:
		return value.String()
	}
	if entries, isMap := cell.(map[string]string); isMap {
		return pairs(entries)
	}
	return fmt.Sprint(cell)
}

func pairs(entries map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		parts = append(parts, name+"="+entries[name])
	}
	return strings.Join(parts, " ")
}

// Quantity prints a number for people, scaled and with its unit.
func Quantity(value float64, unit string) string {
	switch unit {
	case "ratio":
		return units.Count(value)
	case "x":
		return units.Count(value) + "×"
	}
	return Clean(units.Format(value, unit))
}

// Interval prints the two ends of an interval.
func Interval(low, high float64, unit string) string {
	return Quantity(low, unit) + " … " + Quantity(high, unit)
}

func signedPercent(value float64) string {
	if value > 0 {
		return "+" + Quantity(value, report.Percent)
	}
	return Quantity(value, report.Percent)
}

// Clean makes users' text safe to show on one line. Colour codes vanish; any
// other control character, and those that reorder text, become visible.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r <= '~':
			return r
		case r == '\t' || r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, withoutColors(text))
}

// Lines is Clean for text that may have several lines, such as the end of a log.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.Trim(text, "\r\n")) {
		lines = append(lines, Clean(strings.TrimRight(line, "\r\n")))
	}
	return lines
}

var colorCode = lazyregexp.New("\x1b\\[[0-9;]*[mK]")

func withoutColors(text string) string {
	if !strings.Contains(text, "\x1b[") {
		return text
	}
	return colorCode().ReplaceAllString(text, "")
}

// Heading turns the name of a table or an analyzer into words.
func Heading(title, name string) string {
	if title == "" && name != "" {
		letters := []rune(strings.ReplaceAll(name, "_", " "))
		letters[0] = unicode.ToUpper(letters[0])
		title = string(letters)
	}
	return Clean(title)
}

// Named lists up to limit things after their noun, as in "the tables a, b".
func Named(noun string, names []string, limit int) string {
	if len(names) > 1 {
		noun += "s"
	}
	return "the " + noun + " " + units.List(names, limit)
}
