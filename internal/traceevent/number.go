package traceevent

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

const nanosPerMicro = 1000

// scanDecimal reads a number such as 1234 or 1234.567, multiplies it by a power of ten and rounds it.
// It works on the digits, since a float64 steps by 250 ns at today's Unix time. For a number that
// is out of range, or without a digit at its start, the end is 0.
func scanDecimal(data []byte, i int, factor uint64) (n int64, end int) {
	var whole uint64
	for end = i; end < len(data) && data[end]-'0' <= 9; end++ {
		whole = whole*10 + uint64(data[end]-'0')
	}
	const mostDigits = 19 // that a uint64 can always hold
	overflow, scaled := bits.Mul64(whole, factor)
	if end == i || end-i > mostDigits || overflow > 0 || scaled > math.MaxInt64-factor {
		return 0, 0
	}
	if end == len(data) || data[end] != '.' {
		return int64(scaled), end
	}
	for end++; end < len(data) && data[end]-'0' <= 9; end++ {
		digit := uint64(data[end] - '0')
		if factor == 1 && digit >= 5 {
			scaled++
		}
		factor /= 10
		scaled += factor * digit
	}
	return int64(scaled), end
}

// scaled is scanDecimal for a whole text, which may also have a sign or an exponent.
func scaled(text []byte, factor uint64) (n int64, ok bool) {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	n, end := scanDecimal(digits, 0, factor)
	if end < len(digits) {
		// An exponent was written from a float64, and so nothing is lost by reading one.
		value, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return 0, false
		}
		n, end = scanDecimal(strconv.AppendFloat(nil, math.Abs(value), 'f', -1, 64), 0, factor)
	}
	if negative {
		n = -n
	}
	return n, end > 0
}
