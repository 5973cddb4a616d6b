// Package units reads and prints quantities, so that a duration or a size
// looks the same in a recipe, a flag, a finding and a table.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

var quantity = lazyregexp.New(`^\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(\S*)\s*$`)

// Split parts "2.5 GiB" into its finite number and its unit, which may be empty.
func Split(text string) (value float64, unit string, ok bool) {
	parts := quantity().FindStringSubmatch(text)
	if parts == nil {
		return 0, "", false
	}
	value, err := strconv.ParseFloat(parts[1], 64)
	return value, parts[2], err == nil
}

// ParseDuration reads 500ms, 1.5s or 1h30m. A bare number is refused, since
// seconds and milliseconds are equally likely.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err == nil && duration >= 0 {
		return duration, nil
	}
	if value, unit, ok := Split(text); ok && unit == "" && value > 0 {
		return 0, fmt.Errorf("%q needs a unit: write %ss for seconds", text, strings.TrimSpace(text))
	}
	return 0, fmt.Errorf("%q is not a duration such as 500ms, 30s or 10m", text)
}

// NanosecondsIn is the length of a unit of time, as tools spell it. It is 0 for any other unit.
func NanosecondsIn(unit string) float64 {
	switch unit {
	case "ns":
		return 1
	case "us", "µs", "μs":
		return 1e3
	case "ms":
		return 1e6
	case "s", "sec", "second", "seconds":
		return 1e9
	}
	return 0
}

// ParseBytes reads 512, 64KiB or 2GB. KB is 1000 bytes; K and KiB are 1024.
func ParseBytes(text string) (float64, error) {
	value, unit, ok := Split(text)
	unit = strings.ToLower(unit)
	if ok && value >= 0 {
		if unit == "" || unit == "b" {
			return value, nil
		}
		power := float64(strings.IndexByte("kmgt", unit[0]) + 1)
		switch suffix := unit[1:]; {
		case power > 0 && suffix == "b":
			return value * math.Pow(1000, power), nil
		case power > 0 && (suffix == "" || suffix == "ib"):
			return value * math.Pow(1024, power), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size such as 512MiB or 2GB", text)
}

// ParsePercent reads 5%. The sign is required, since 0.05 could mean either.
func ParsePercent(text string) (float64, error) {
	value, unit, ok := Split(text)
	if !ok || unit != "%" || value < 0 {
		return 0, fmt.Errorf("%q is not a percentage such as 5%%", text)
	}
	return value, nil
}

// ParseCode reads a number in an event's encoding: hexadecimal after 0x, and
// otherwise decimal, so that 010 is ten, as it is to perf.
func ParseCode(text string) (uint64, error) {
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		return strconv.ParseUint(digits, 16, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}
