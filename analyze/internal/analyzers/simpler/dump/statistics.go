package dump

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
)

// exactBelow is where a float64 starts to skip integers.
const exactBelow = 1 << 53

// statistics describes a payload. Least, greatest and sum are over its finite values.
type statistics struct {
	finite, zeros, nans, infinities int64
	least, greatest                 extreme
	sum                             float64
	hasBits                         bool   // some byte is not zero
	checksum                        string // of type, shape and bytes; empty without a payload
}

// extreme keeps a 64-bit integer as text too, where a float would round it.
type extreme struct {
	value float64
	exact string
}

// measure fills in an argument's statistics.
func (p *payloads) measure(a *arg) error {
	a.least.value, a.greatest.value = math.Inf(1), math.Inf(-1)
	hash := sha256.New()
	fmt.Fprint(hash, a.Type, a.Shape)
	if a.isScalar() {
		fmt.Fprint(hash, a.scalar())
	} else if a.stored() == 0 {
		return nil
	}
	err := p.chunks(a, func(_ int64, chunk []byte) error {
		hash.Write(chunk)
		a.hasBits = a.hasBits || len(bytes.TrimLeft(chunk, "\x00")) > 0
		for ; a.value != nil && len(chunk) > 0; chunk = chunk[a.width:] {
			value := a.value(chunk)
			a.add(value)
			if a.width == 8 && math.Abs(value) >= exactBelow {
				a.addLarge(value, a.exact(chunk))
			}
		}
		return nil
	})
	a.checksum = hex.EncodeToString(hash.Sum(nil)[:8])
	return err
}

func (s *statistics) add(value float64) {
	switch {
	case math.IsNaN(value):
		s.nans++
	case math.IsInf(value, 0):
		s.infinities++
	default:
		if value == 0 {
			s.zeros++
		}
		if value < s.least.value {
			s.least = extreme{value: value}
		}
		if value > s.greatest.value {
			s.greatest = extreme{value: value}
		}
		s.finite++
		s.sum += value
	}
}

// addLarge settles by their digits between integers that round to the same float.
func (s *statistics) addLarge(value float64, digits string) {
	less := func(a, b string) bool { return (len(a) < len(b) || len(a) == len(b) && a < b) == (value > 0) }
	if value == s.least.value && (s.least.exact == "" || less(digits, s.least.exact)) {
		s.least.exact = digits
	}
	if value == s.greatest.value && (s.greatest.exact == "" || less(s.greatest.exact, digits)) {
		s.greatest.exact = digits
	}
}

func (e extreme) cell() any {
	if e.exact != "" {
		return e.exact
	}
	return e.value
}

func (a *arg) row() report.Row {
	row := report.Row{
		"index": a.position, "task": a.task.String(), "stage": a.stage(), "arg": a.slot(), "role": a.Role,
		"kind": a.Kind, "dtype": a.Type, "name": a.name(), "checksum": a.checksum, "payload": a.state(),
	}
	if a.isScalar() {
		row["value"] = a.scalar()
	} else {
		row["shape"], row["elements"] = a.shape(), a.stored()
	}
	if a.finite+a.nans+a.infinities > 0 {
		row["zeros"], row["nan"], row["inf"] = a.zeros, a.nans, a.infinities
		row["min"], row["max"], row["mean"] = a.least.cell(), a.greatest.cell(), a.sum/float64(a.finite)
	}
	return analyzer.Sparse(row)
}
