package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/logs"
	"github.com/perfrig/perfrig/internal/input"
)

// survey finds the formats whose lines a log holds. If a logger or a launcher
// has put anything before them, it copies each source's lines to a part.
func (s *Scratch) survey(ctx context.Context, file *analyzer.File) error {
	var hole atomic.Bool
	defer func() { file.HasHole = hole.Load() }()
	scan := func(r io.Reader) (*logs.Survey, error) {
		return logs.Scan(holeFinder{input.Until(ctx, r), &hole}, markers[file.Format])
	}
	if formats, isBare := surveyHalves(file, scan); isBare {
		file.Holds = formats
		return nil
	}
	survey, err := analyzer.Parse(file, scan)
	if err != nil {
		file.Format, file.Err = "", errors.Unwrap(err)
		return nil
	}
	file.Holds, file.Cut = survey.Formats, survey.Cut
	if survey.IsBare() {
		return nil
	}
	dir, err := s.folder()
	if err != nil {
		return err
	}
	for number, label := range survey.Labels() {
		part := *file
		part.Parts, part.Label = nil, label
		part.Stored = filepath.Join(dir, strconv.Itoa(number))
		file.Parts = append(file.Parts, &part)
	}
	_, err = analyzer.Parse(file, func(r io.Reader) (struct{}, error) {
		w := &partWriter{parts: file.Parts, waiting: make([][]byte, len(file.Parts))}
		if err := survey.Split(input.Until(ctx, r), w.add); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, w.flush()
	})
	// The last part has what no source printed. The reader of a single format would take it for damage.
	if file.Format != logs.Format && len(file.Parts) > 1 && !survey.HasUnlabelledFigures() {
		file.Parts = file.Parts[:len(file.Parts)-1]
	}
	return err
}

type holeFinder struct {
	io.Reader
	found *atomic.Bool
}

func (h holeFinder) Read(into []byte) (int, error) {
	n, err := h.Reader.Read(into)
	if input.HasHole(into[:n]) {
		h.found.Store(true)
	}
	return n, err
}

// surveyHalves scans the two halves of a large log side by side. It has an answer only
// if nothing was put before the lines, as in most logs.
func surveyHalves(file *analyzer.File, scan func(io.Reader) (*logs.Survey, error)) (formats []string, isBare bool) {
	const large, reach = 8 << 20, 4096
	if file.Size < large || !input.IsPlain(savedBytes(file, 0, reach)) {
		return nil, false
	}
	lineEnd := bytes.IndexByte(savedBytes(file, file.Size/2, reach), '\n')
	if lineEnd < 0 {
		return nil, false
	}
	disk, err := os.Open(file.Disk())
	if err != nil {
		return nil, false
	}
	defer disk.Close()
	middle := file.Size/2 + int64(lineEnd) + 1
	halves := []io.Reader{io.NewSectionReader(disk, 0, middle), io.NewSectionReader(disk, middle, file.Size-middle)}
	surveys := make([]*logs.Survey, len(halves))
	var group sync.WaitGroup
	for i, half := range halves {
		group.Go(func() { surveys[i], _ = scan(half) })
	}
	group.Wait()
	for _, survey := range surveys {
		if survey == nil || survey.Cut != nil || !survey.IsBare() {
			return nil, false
		}
		formats = append(formats, survey.Formats...)
	}
	return formats, true
}

// partWriter writes in batches, so that thousands of ranks need neither as many open files nor the log in memory.
type partWriter struct {
	parts   []*analyzer.File
	waiting [][]byte
	size    int
	written int64
}

func (w *partWriter) add(part int, line []byte) error {
	const batch = 4 << 20
	w.waiting[part] = append(append(w.waiting[part], line...), '\n')
	w.size += len(line) + 1
	if w.size < batch {
		return nil
	}
	return w.flush()
}

func (w *partWriter) flush() error {
	w.written += int64(w.size)
	if limit := unpackLimit(w.parts[0].Size); w.written > limit {
		return tooLarge(limit)
	}
	for i, part := range w.parts {
		file, err := os.OpenFile(part.Stored, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(w.waiting[i])
		if err = errors.Join(err, file.Close()); err != nil {
			return fmt.Errorf("cannot copy its lines: %w", err)
		}
	}
	clear(w.waiting)
	w.size = 0
	return nil
}
