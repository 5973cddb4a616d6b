package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Number is any kind of number that can be printed.
type Number interface {
	~int | ~int32 | ~int64 | ~uint32 | ~uint64 | ~float64
}

// Format prints a value of the report model with its unit.
func Format(value float64, unit string) string {
	switch unit {
	case "ns":
		return Duration(value)
	case "bytes":
		return Bytes(value)
	case "percent":
		return Percent(value)
	case "count", "":
		return Count(value)
	}
	return Count(value) + " " + unit
}

// Duration prints nanoseconds to three digits, or to the second from 1000 s on.
func Duration[N Number](nanoseconds N) string {
	return scaled(float64(nanoseconds), 1000, "ns", "µs", "ms", "s")
}

// Bytes prints a size in powers of 1024.
func Bytes[N Number](size N) string {
	return scaled(float64(size), 1024, "B", "KiB", "MiB", "GiB", "TiB")
}

// Percent prints a share that is already in percent. A small one never shows as zero.
func Percent(share float64) string {
	switch size := math.Abs(share); {
	case size >= 999.95:
		return Count(share) + "%"
	case size > 0 && size < 0.095:
		return strconv.FormatFloat(share, 'g', 1, 64) + "%"
	}
	return strconv.FormatFloat(share, 'f', 1, 64) + "%"
}

// Count prints whole numbers in full, with commas, and others to at least three digits.
func Count[N Number](number N) string {
	value := float64(number)
	size := math.Abs(value)
	switch {
	case size >= 1e18 || math.IsNaN(value) || (size < 0.001 && size > 0):
		return strconv.FormatFloat(value, 'g', 3, 64)
	case size >= 99.95 || value == math.Trunc(value):
		return grouped(int64(math.Round(value)))
	}
	decimals := 2 - int(math.Floor(math.Log10(size*1.0005)))
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Plural prints a count with its noun, as in "1 file" and "2 files".
func Plural[N Number](count N, noun string) string {
	switch {
	case count == 1:
	case strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return Count(count) + " " + noun
}

// List joins names with commas, and counts those past the limit; 0 names all.
// A single one is named, since counting it would be no shorter.
func List(names []string, limit int) string {
	if limit == 0 || len(names) <= limit+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:limit], ", "), Count(len(names)-limit))
}

func scaled(value, step float64, names ...string) string {
	i := 0
	for ; i < len(names)-1 && math.Abs(value) >= step-0.5; i++ {
		value /= step
	}
	if size := math.Abs(value); i > 0 && size < 99.95 {
		// Whole values keep their zeros, so that a column lines up.
		decimals := 2
		if size >= 9.995 {
			decimals = 1
		}
		return fmt.Sprintf("%.*f %s", decimals, value, names[i])
	}
	return Count(value) + " " + names[i]
}

func grouped(number int64) string {
	digits := strconv.FormatInt(number, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
