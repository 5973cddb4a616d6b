package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/units"
)

// archiveFormat is a tar or a zip. One that the user names is analyzed like the folder that it holds.
const archiveFormat = "archive"

// maxEntries is how many files an archive may hold.
const maxEntries = 1_000_000

func isArchive(head []byte) bool { return isZip(head) || isTar(head) }

func isZip(head []byte) bool { return bytes.HasPrefix(head, []byte("PK\x03\x04")) }

func isTar(head []byte) bool {
	magic := head[min(257, len(head)):]
	return bytes.HasPrefix(magic, []byte("ustar\x00")) || bytes.HasPrefix(magic, []byte("ustar  \x00"))
}

// open unpacks an archive, and returns the folder that stands for it and what messages call that.
// An archive of one folder gives the names that the folder would. One that holds
// only another, as the artifacts of CI systems do, stands for the inner one.
func (s *Scratch) open(ctx context.Context, archive *analyzer.File) (dir, shown string, err error) {
	const deepest = 2
	limit := unpackLimit(archive.Size)
	for depth := 1; ; depth++ {
		if dir, err = s.unpack(ctx, archive, limit); err != nil {
			return "", "", err
		}
		entries, _ := os.ReadDir(dir)
		if len(entries) != 1 {
			return dir, archive.Path, nil
		}
		name := entries[0].Name()
		only := &analyzer.File{Path: filepath.Join(archive.Path, name), Stored: filepath.Join(dir, name)}
		if entries[0].IsDir() {
			return only.Stored, only.Path, nil
		}
		if depth == deepest || !isArchive(headOf(only)) {
			return dir, archive.Path, nil
		}
		archive = only
	}
}

// unpack extracts an archive into a new folder.
func (s *Scratch) unpack(ctx context.Context, archive *analyzer.File, limit int64) (string, error) {
	dir, err := s.folder()
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	e := &extraction{ctx: ctx, root: root, limit: limit}
	switch {
	case isZip(savedBytes(archive, 0, headSize)):
		err = e.fromZip(archive.Disk())
	case isZip(headOf(archive)):
		err = errors.New("it is a zip archive that was compressed again; undo that first")
	default:
		err = e.fromTar(archive.Disk())
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the archive is cut off")
	}
	if err != nil {
		return "", archive.Fault(err)
	}
	return dir, nil
}

// extraction writes regular files and folders alone, through a root that no name can lead out of.
type extraction struct {
	ctx            context.Context
	root           *os.Root
	limit, written int64
	entries        int
}

func (e *extraction) fromTar(name string) error {
	file, err := input.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	stream := input.Until(e.ctx, file)
	// The library takes a stream that stops between two entries for a whole one.
	for archive := tar.NewReader(input.Failing(stream, io.ErrUnexpectedEOF)); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			// The checksum of the compression comes after the padding.
			const padding = 16 << 20
			_, err = io.Copy(io.Discard, io.LimitReader(stream, padding))
			return err
		case err == nil && header.Typeflag == tar.TypeLink:
			err = e.link(header.Name, header.Linkname)
		case err == nil:
			err = e.write(header.Name, header.FileInfo(), header.ModTime, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (e *extraction) fromZip(name string) error {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return fmt.Errorf("the archive is damaged or cut off: %w", err)
	}
	defer archive.Close()
	for _, entry := range archive.File {
		if err := e.fromZipEntry(entry); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return nil
}

func (e *extraction) fromZipEntry(entry *zip.File) error {
	const encrypted = 1
	if entry.Flags&encrypted != 0 {
		return errors.New("it is encrypted; unpack the archive yourself")
	}
	content, err := entry.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return fmt.Errorf("it is compressed by method %d, and only deflate is read; unpack the archive yourself",
			entry.Method)
	}
	if err != nil {
		return err
	}
	defer content.Close()
	modified := entry.Modified
	if modified.Location() == time.UTC { // the archive has no zone, and unzip takes the local one
		modified, _ = time.ParseInLocation(time.DateTime, modified.Format(time.DateTime), time.Local)
	}
	// PowerShell writes the names with backslashes.
	return e.write(strings.ReplaceAll(entry.Name, `\`, "/"), entry.FileInfo(), modified, content)
}

// take counts an entry of some size against the limits.
func (e *extraction) take(size int64) error {
	e.entries++
	if e.entries > maxEntries {
		return fmt.Errorf("it holds more than %s; unpack it yourself", units.Plural(maxEntries, "file"))
	}
	// Both formats fail where an entry is longer than its header says.
	if size < 0 || size > e.limit-e.written {
		return tooLarge(e.limit)
	}
	e.written += size
	return nil
}

// within is where an entry goes, whatever its name starts with.
func within(name string) string { return filepath.FromSlash("." + path.Clean("/"+name)) }

// link gives a file its second name. A tar holds the bytes only under the first.
func (e *extraction) link(name, first string) error {
	info, err := e.root.Stat(within(first))
	if err != nil || within(name) == within(first) {
		return nil //nolint:nilerr // the first was left out, or was given to tar twice
	}
	file, err := e.root.Open(within(first))
	if err != nil {
		return err
	}
	defer file.Close()
	return e.write(name, info, info.ModTime(), file)
}

func (e *extraction) write(name string, info fs.FileInfo, modified time.Time, content io.Reader) error {
	if err := e.take(info.Size()); err != nil {
		return err
	}
	switch {
	case strings.HasPrefix(path.Base(name), "._") || strings.HasPrefix(name, "__MACOSX/"):
		return nil // the attributes that macOS adds for each file
	case info.IsDir() || strings.HasSuffix(name, "/"):
		return e.root.MkdirAll(within(name), 0o700) // an empty one may be what the newest run left
	case !info.Mode().IsRegular():
		return nil
	}
	name = within(name)
	if err := e.root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := e.root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, input.Until(e.ctx, content))
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return e.root.Chtimes(name, modified, modified)
}
