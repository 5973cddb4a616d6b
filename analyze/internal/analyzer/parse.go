package analyzer

import (
	"fmt"
	"io"
)

// Parse streams a file through a parser, and names the file in any error.
func Parse[T any](file *File, parse func(io.Reader) (T, error)) (parsed T, err error) {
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
