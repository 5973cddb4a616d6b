package jsonread

import (
	"errors"
	"fmt"
	"io"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/units"
)

// maxWhole limits a file, as unpacked, that is read into memory at once.
const maxWhole = 1 << 30

// Load streams a file through a parser. An error names the file.
func Load[T any](file *analyzer.File, parse func(io.Reader) (T, error)) (parsed T, err error) {
	r, err := file.Open()
	if err != nil {
		return parsed, err
	}
	defer r.Close()
	if parsed, err = parse(r); err != nil {
		err = fmt.Errorf("%s: %w", file.Path, err)
	}
	return parsed, err
}

// LoadWhole is Load for a parser that takes all the bytes.
func LoadWhole[T any](file *analyzer.File, parse func([]byte) (T, error)) (T, error) {
	return Load(file, func(r io.Reader) (parsed T, err error) {
		var data []byte
		if file.Size <= maxWhole {
			data, err = io.ReadAll(io.LimitReader(r, maxWhole+1))
		}
		switch {
		case file.Size > maxWhole || len(data) > maxWhole:
			return parsed, fmt.Errorf("larger than the limit of %s", units.Bytes(maxWhole))
		case errors.Is(err, io.ErrUnexpectedEOF):
			return parsed, errCut
		case err != nil:
			return parsed, err
		}
		return parse(data)
	})
}
