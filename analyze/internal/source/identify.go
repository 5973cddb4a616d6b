package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/llvm"
	"github.com/perfrig/perfrig/analyze/internal/read/logs"
	"github.com/perfrig/perfrig/analyze/internal/read/nsys"
	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/input"
)

// headSize is how much of a file is enough to tell most formats.
const headSize = 4096

var errCut = errors.New("it is compressed, and cut off before anything can be unpacked")

// probe is a file whose format is being decided.
type probe struct {
	*analyzer.File
	head []byte
	// mayQuote says that it is named like code or prose, which may quote a log.
	// A tree has many thousand such files, so only their heads are read.
	mayQuote bool
}

// reading lets a recognizer read the file as far as it needs.
func (p *probe) reading(test func(io.Reader) bool) bool {
	if len(p.head) < headSize {
		return test(bytes.NewReader(p.head))
	}
	r, err := p.Open()
	if err != nil {
		return false
	}
	defer r.Close()
	return test(r)
}

// start is a longer head. The file's reader will tell of any damage.
func (p *probe) start(size int) []byte {
	if len(p.head) < headSize {
		return p.head
	}
	if p.mayQuote {
		return p.head[:bytes.LastIndexByte(p.head, '\n')+1]
	}
	return input.Head(p.Disk(), size)
}

// identify decides the format of every file of some executions.
func (s *Scratch) identify(ctx context.Context, executions []*analyzer.Execution) error {
	err := eachFile(ctx, executions, func(execution *analyzer.Execution, file *analyzer.File) error {
		if execution.Record != nil && file.IsStream() {
			file.Format = logs.Format
		} else {
			decide(file)
		}
		// A run's files were compressed by perfrig, and the many traces of a build have a limit of their own.
		isExempt := execution.Record != nil || file.Format == llvm.Format || file.Format == llvm.ObjectFormat
		if file.Format != "" && file.Format != archiveFormat && !isExempt {
			if file.Err = checkUnpackedSize(file); file.Err != nil {
				file.Format = ""
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, execution := range executions {
		reconsider(execution)
	}
	return eachFile(ctx, executions, func(_ *analyzer.Execution, file *analyzer.File) error {
		if file.Format == nsys.Format {
			return s.unpackDatabase(ctx, file)
		}
		if markers[file.Format] == nil || file.Size == 0 {
			return nil
		}
		return s.survey(ctx, file)
	})
}

// eachFile shares the files out among a few goroutines, each of which may hold a decompressor's window.
func eachFile(ctx context.Context, executions []*analyzer.Execution, visit visitor) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for _, execution := range executions {
		for _, file := range execution.All {
			if groupCtx.Err() == nil {
				group.Go(func() error { return visit(execution, file) })
			}
		}
	}
	return errors.Join(group.Wait(), ctx.Err())
}

type visitor func(*analyzer.Execution, *analyzer.File) error

// decide sets a file's format, or why it cannot be read.
func decide(file *analyzer.File) {
	p := &probe{File: file, mayQuote: !file.Named && isNamedLikeCode(file.Name)}
	var err error
	if p.head, err = checkedHead(file); err == nil {
		file.Format = p.format()
	}
	switch {
	case !file.Named && buildtree.IsObject(file.Name):
		// Schedulers give a job's output such a name too.
		isUnknown := file.Format == "" || file.Format == captured(p)
		if isUnknown || file.Format == logs.Format && !p.reading(hasFigures) {
			file.Format = llvm.ObjectFormat
		}
	case p.mayQuote:
		if file.Format == logs.Format && !p.isLogAfterAll() {
			file.Format = ""
		}
	case err != nil:
		file.Err = err
	case len(p.head) < headSize && len(bytes.TrimSpace(p.head)) == 0:
		file.Size = 0
	}
}

func (p *probe) format() string {
	// Most of a build tree is objects and libraries.
	if bytes.HasPrefix(p.head, []byte("\x7fELF")) || bytes.HasPrefix(p.head, []byte("!<arch>\n")) {
		return captured(p)
	}
	for _, recognize := range formats {
		if format := recognize(p); format != "" {
			return format
		}
	}
	return ""
}

// checkedHead is headOf with the reason why there is none. Damage after the start is left to the file's reader.
func checkedHead(file *analyzer.File) ([]byte, error) {
	disk, err := os.Open(file.Disk())
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer disk.Close()
	r, err := input.Decode(disk)
	var head bytes.Buffer
	if err == nil {
		head.Grow(headSize + bytes.MinRead)
		_, err = head.ReadFrom(io.LimitReader(r, headSize))
	}
	const enough = 64
	switch {
	case err == nil || head.Len() >= enough:
		return head.Bytes(), nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errCut
	}
	return nil, fmt.Errorf("it cannot be unpacked: %w", err)
}

// headOf is the start of a file, unpacked and as UTF-8.
func headOf(file *analyzer.File) []byte { return input.Head(file.Disk(), headSize) }

// savedBytes reads part of a file as it is on disk, or gives what it can.
func savedBytes(file *analyzer.File, offset int64, size int) []byte {
	disk, err := os.Open(file.Disk())
	if err != nil {
		return nil
	}
	defer disk.Close()
	data := make([]byte, size)
	n, _ := disk.ReadAt(data, max(offset, 0))
	return data[:n]
}
