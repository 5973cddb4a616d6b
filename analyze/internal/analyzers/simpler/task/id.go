// Package task names simpler's tasks, their kernels and the types of their tensors.
//
// An id is 64 bits that each file spells in its own way. It never passes
// through a float, and is opaque when files are joined.
package task

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// ID is ring<<32 | local.
type ID uint64

// String is the short form, as in t5 and r2t100.
func (id ID) String() string {
	local := "t" + strconv.FormatUint(uint64(uint32(id)), 10)
	if id>>32 == 0 {
		return local
	}
	return "r" + strconv.FormatUint(uint64(id>>32), 10) + local
}

// Decimal is the form in deps.json.
func (id ID) Decimal() string { return strconv.FormatUint(uint64(id), 10) }

// Hex is the form in dumps.
func (id ID) Hex() string { return fmt.Sprintf("0x%016x", uint64(id)) }

// ParseID reads any spelling: 8589934692, -1, 0x0000000200000064, t5, r2t100 or (2, 100).
func ParseID(text string) (ID, error) {
	word := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	var value uint64
	var err error
	switch {
	case strings.HasPrefix(word, "0x"):
		value, err = strconv.ParseUint(word[2:], 16, 64)
	case strings.HasPrefix(word, "-"):
		var signed int64
		signed, err = strconv.ParseInt(word, 10, 64)
		value = uint64(signed)
	case strings.HasPrefix(word, "t"):
		value, err = strconv.ParseUint(word[1:], 10, 32)
	case strings.HasPrefix(word, "r"):
		value, err = fromHalves(word[1:], "t")
	case strings.Contains(word, ","):
		value, err = fromHalves(strings.Trim(word, "()"), ",")
	default:
		value, err = strconv.ParseUint(word, 10, 64)
	}
	if err != nil {
		return 0, fmt.Errorf("%.40q is no task id such as t5, r2t100, 8589934692 or 0x0000000200000064", text)
	}
	return ID(value), nil
}

func fromHalves(text, separator string) (uint64, error) {
	ring, local, _ := strings.Cut(text, separator)
	high, highErr := strconv.ParseUint(ring, 10, 32)
	low, lowErr := strconv.ParseUint(local, 10, 32)
	return high<<32 | low, cmp.Or(highErr, lowErr)
}
