package sampler

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// The layout is that of tools/perf/Documentation/perf.data-file-format.txt in Linux.
const (
	fileHeaderSize = 104
	sectionSize    = 16 // an offset and a length
	attrSize       = 128
	finishedRound  = 68
)

// refreshPause is about the most of a recording that is lost if perfrig is killed.
const refreshPause = uint64(250 * time.Millisecond)

// dataFile writes a perf.data. Its header is kept up to date, so that perf reads the file even if perfrig is killed.
type dataFile struct {
	file                         *os.File
	out                          *bufio.Writer
	attrsAt, dataAt, dataWritten uint64
	refreshed                    uint64
	err                          error
}

// createDataFile keeps a file with the kernel's addresses from other users, as perf does.
func createDataFile(path string, all streams, private bool) (*dataFile, error) {
	mode := os.FileMode(0o666)
	if private {
		mode = 0o600
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return nil, err
	}
	var ids, attrs fields
	for _, s := range all {
		attrs = append(attrs, s.storedAttr()...).u64(fileHeaderSize+uint64(len(ids)), 8*uint64(len(s.ids)))
		ids = ids.u64(s.ids...)
	}
	f := &dataFile{file: file, out: bufio.NewWriterSize(file, 1<<16), attrsAt: fileHeaderSize + uint64(len(ids))}
	f.dataAt = f.attrsAt + uint64(len(attrs))
	_, f.err = file.Write(slices.Concat(f.header(0), ids, attrs))
	return f, nil
}

// storedAttr describes the samples as they are in the file, and leaves out
// what only mattered while recording and an older perf would refuse.
func (s *stream) storedAttr() fields {
	attr := s.attr
	attr.Sample_type &^= unwindFields
	attr.Sample_regs_user, attr.Sample_stack_user, attr.Read_format = 0, 0, unix.PERF_FORMAT_ID
	encoded, _ := binary.Append(nil, order, attr) // it has a fixed size
	return encoded[:attrSize]
}

func (f *dataFile) header(featureBits uint64) fields {
	return fields("PERFILE2").u64(
		fileHeaderSize, attrSize+sectionSize,
		f.attrsAt, f.dataAt-f.attrsAt, f.dataAt, f.dataWritten, 0, 0,
		featureBits, 0, 0, 0,
	)
}

// write leaves an error to the buffer, which keeps it for the next flush.
func (f *dataFile) write(record []byte) {
	_, _ = f.out.Write(record)
	f.dataWritten += uint64(len(record))
}

func (f *dataFile) endRound() { f.write(framed(finishedRound, 0, nil)) }

// refresh is called between rounds, and reports whether it was time to publish them.
func (f *dataFile) refresh() bool {
	now := monotonicNow()
	if now-f.refreshed < refreshPause {
		return false
	}
	f.refreshed = now
	f.publish(0)
	return true
}

func (f *dataFile) publish(featureBits uint64) {
	if f.err = cmp.Or(f.err, f.out.Flush()); f.err == nil {
		_, f.err = f.file.WriteAt(f.header(featureBits), 0)
	}
}

// finish adds the features, each under its bit, and closes the file.
func (f *dataFile) finish(features map[int]fields) error {
	f.endRound() // perf refuses a file with no records
	var table, contents fields
	var featureBits uint64
	start := f.dataAt + f.dataWritten + uint64(sectionSize*len(features))
	for _, bit := range slices.Sorted(maps.Keys(features)) {
		table = table.u64(start+uint64(len(contents)), uint64(len(features[bit])))
		contents = append(contents, features[bit]...)
		featureBits |= 1 << bit
	}
	_, _ = f.out.Write(append(table, contents...))
	f.publish(featureBits)
	return errors.Join(f.err, f.file.Close())
}
