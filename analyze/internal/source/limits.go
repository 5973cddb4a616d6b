package source

import (
	"fmt"
	"io"
	"os"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/units"
)

// mostRatio is well above how much traces and logs shrink, which is to a tenth or a fiftieth.
const mostRatio = 200

// unpackLimit is how many bytes a file of some size may unpack to.
func unpackLimit(size int64) int64 { return 1<<30 + mostRatio*size }

func tooLarge(limit int64) error {
	return fmt.Errorf("it unpacks to more than %s, the limit for a file of its size; unpack it yourself",
		units.Bytes(limit))
}

func isCompressed(file *analyzer.File) bool { return input.IsCompressed(savedBytes(file, 0, 64)) }

// checkUnpackedSize refuses a compressed file that passes its limit. That takes a
// moment, whereas parsing it would take minutes. It stops early if the start of the
// file has a usual ratio, and leaves it to the file's reader to report any damage.
func checkUnpackedSize(file *analyzer.File) error {
	const step, readAhead = 1 << 20, 64 << 10
	if !isCompressed(file) {
		return nil
	}
	disk, err := os.Open(file.Disk())
	if err != nil {
		return err
	}
	defer disk.Close()
	r, damage := input.Decode(disk)
	limit := unpackLimit(file.Size)
	for unpacked := int64(step); damage == nil; unpacked += step {
		_, damage = io.CopyN(io.Discard, r, step)
		consumed, _ := disk.Seek(0, io.SeekCurrent)
		if unpacked < mostRatio*(consumed-readAhead) {
			break
		}
		if unpacked > limit {
			return tooLarge(limit)
		}
	}
	return nil
}
