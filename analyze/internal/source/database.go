package source

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/nsys"
	"github.com/perfrig/perfrig/internal/input"
)

// database knows an export of Nsight Systems. One that is compressed or damaged cannot be opened, so its name decides.
func database(p *probe) string {
	if !nsys.IsSQLite(p.head) {
		return ""
	}
	isExport, err := nsys.IsExport(p.Disk())
	if err != nil {
		isExport = p.Named || strings.Contains(path.Base(p.Name), ".sqlite")
	}
	return formatIf(nsys.Format, isExport)
}

// unpackDatabase gives a compressed database a plain copy, since its reader must seek.
func (s *Scratch) unpackDatabase(ctx context.Context, file *analyzer.File) error {
	if !isCompressed(file) {
		return nil
	}
	packed, err := file.Open()
	if err != nil {
		return err
	}
	defer packed.Close()
	limit := unpackLimit(file.Size)
	var size int64
	file.Stored, size, file.Cut = s.store(io.LimitReader(input.Until(ctx, packed), limit+1))
	if size > limit {
		file.Cut = tooLarge(limit)
	}
	return nil
}
