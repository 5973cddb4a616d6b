package dump

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// dtype says how to read the elements of one type.
type dtype struct {
	// value is nil for a type that packs several values in a byte.
	value func([]byte) float64
	// exact prints an integer without passing it through a float. It is nil for floats.
	exact func([]byte) string
	// numpy is the type in an .npy file. Types that NumPy lacks are widened to float32, which loses nothing.
	numpy string
	widen bool
}

func integerType[N int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64](
	numpy string, read func([]byte) N,
) dtype {
	return dtype{
		value: func(b []byte) float64 { return float64(read(b)) },
		exact: func(b []byte) string { return fmt.Sprint(read(b)) }, numpy: numpy,
	}
}

func dtypeOf(name string) dtype {
	le := binary.LittleEndian
	switch name {
	case "FLOAT32":
		return dtype{numpy: "<f4", value: func(b []byte) float64 { return float64(math.Float32frombits(le.Uint32(b))) }}
	case "FLOAT16":
		return dtype{numpy: "<f2", value: func(b []byte) float64 { return float16(le.Uint16(b)) }}
	case "BFLOAT16":
		return dtype{
			numpy: "<f4", widen: true,
			value: func(b []byte) float64 { return float64(math.Float32frombits(uint32(le.Uint16(b)) << 16)) },
		}
	case "FP8E4M3FN":
		return dtype{numpy: "<f4", widen: true, value: func(b []byte) float64 { return float8E4M3(b[0]) }}
	case "FP8E8M0":
		return dtype{numpy: "<f4", widen: true, value: func(b []byte) float64 { return float8E8M0(b[0]) }}
	case "INT64":
		return integerType("<i8", func(b []byte) int64 { return int64(le.Uint64(b)) })
	case "UINT64":
		return integerType("<u8", le.Uint64)
	case "INT32":
		return integerType("<i4", func(b []byte) int32 { return int32(le.Uint32(b)) })
	case "UINT32":
		return integerType("<u4", le.Uint32)
	case "INT16":
		return integerType("<i2", func(b []byte) int16 { return int16(le.Uint16(b)) })
	case "UINT16":
		return integerType("<u2", le.Uint16)
	case "INT8":
		return integerType("|i1", func(b []byte) int8 { return int8(b[0]) })
	case "UINT8":
		return integerType("|u1", func(b []byte) uint8 { return b[0] })
	case "BOOL":
		return integerType("|b1", func(b []byte) uint8 { return min(b[0], 1) })
	}
	return dtype{numpy: "|u1", exact: func(b []byte) string { return fmt.Sprintf("0x%02x", b[0]) }}
}

// text prints an element with the fewest digits that give it back.
func (t dtype) text(element []byte) string {
	if t.exact != nil {
		return t.exact(element)
	}
	// NumPy's spelling is nan, inf and -inf.
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(t.value(element), 'g', -1, 32), "+"))
}

// float16 is IEEE 754 binary16.
func float16(bits uint16) float64 {
	exponent, fraction := uint64(bits>>10&31), uint64(bits&1023)
	var value float64
	switch exponent {
	case 0:
		value = float64(fraction) / (1 << 24)
	case 31:
		value = math.Float64frombits(2047<<52 | fraction<<42)
	default:
		value = math.Float64frombits((exponent+1023-15)<<52 | fraction<<42)
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}

// float8E4M3 has a bias of 7 and no infinity; all ones is NaN (OCP 8-bit floating point).
func float8E4M3(bits byte) float64 {
	exponent, fraction := int(bits>>3&15), float64(bits&7)
	value := math.Ldexp(8+fraction, exponent-10)
	switch {
	case bits&127 == 127:
		return math.NaN()
	case exponent == 0:
		value = math.Ldexp(fraction, -9)
	}
	if bits>>7 == 1 {
		return -value
	}
	return value
}

// float8E8M0 is a bare power of two (OCP microscaling formats).
func float8E8M0(bits byte) float64 {
	if bits == 255 {
		return math.NaN()
	}
	return math.Ldexp(1, int(bits)-127)
}
