package pack

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/perfrig/perfrig/internal/rundir"
)

// copy masks a text file, also within the compression that perfrig gave it.
func (m *mask) copy(to io.Writer, source string) error {
	if !strings.HasSuffix(source, rundir.CompressedSuffix) {
		return m.copyLines(to, source)
	}
	compressed, err := zstd.NewWriter(to, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	return errors.Join(m.copyLines(compressed, source), compressed.Close())
}

func (m *mask) copyLines(to io.Writer, source string) error {
	return withContent(source, func(content io.Reader) error {
		for lines := bufio.NewReader(content); ; {
			line, readErr := lines.ReadBytes('\n')
			if _, err := to.Write(m.apply(line)); err != nil || errors.Is(readErr, io.EOF) {
				return err
			} else if readErr != nil {
				return readErr
			}
		}
	})
}

// isText looks at the whole file for a zero byte, which UTF-16, gzip and binary formats all have.
func isText(source string) (text bool, err error) {
	err = withContent(source, func(content io.Reader) error {
		for block := make([]byte, 32<<10); ; {
			n, err := content.Read(block)
			if bytes.IndexByte(block[:n], 0) >= 0 {
				return nil
			} else if err != nil {
				text = errors.Is(err, io.EOF)
				return nil
			}
		}
	})
	return text, err
}

func withContent(source string, use func(io.Reader) error) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	if !strings.HasSuffix(source, rundir.CompressedSuffix) {
		return use(file)
	}
	content, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}
