package perfstat

import (
	"strconv"
	"strings"
)

// count reads a number in any locale. perf prints no count with three decimals,
// so three digits after the last mark are a group of thousands.
func count(text string) (float64, bool) {
	if mark := strings.LastIndexAny(text, ".,"); mark >= 0 && len(text)-mark != 4 {
		return decimal(digitsOf(text[:mark]) + text[mark:])
	}
	return decimal(digitsOf(text))
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
}

// decimal reads a number without groups, with either decimal mark.
func decimal(text string) (float64, bool) {
	if strings.Trim(text, "0123456789.,-") != "" {
		return 0, false
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return 0, false
	}
	return value, true
}

// setValue reports whether text is a count or a state.
func (row *Row) setValue(text string) (ok bool) {
	if text == NotSupported || text == NotCounted {
		row.State = text
		return true
	}
	row.Value, ok = count(text)
	return ok && text[0]-'0' < 10
}
