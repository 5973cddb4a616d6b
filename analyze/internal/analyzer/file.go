package analyzer

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
)

// File is one input. Package source fills it in, and no analyzer changes it.
type File struct {
	// Path is where the file is, and what an error message calls it.
	Path string
	// Name is for tables and for matching, with slashes: the path from the
	// folder that the user gave, or from the execution's folder ("stderr.log",
	// "out/x", "collected/x", "captured/x") without the suffix that compressing
	// it added. A file that was named itself has its base name, and standard
	// input is "-".
	Name string
	// Size is that on disk, and 0 for a file that holds nothing.
	Size    int64
	ModTime time.Time
	// Named is true when the user gave this very file rather than its folder.
	Named bool
	// IsLink is true for a symbolic link in a folder.
	IsLink bool
	// HasHole says that a log has a block of NUL bytes.
	HasHole bool
	// Stored is where the bytes are, if not at Path.
	Stored string

	// Format is empty if none is known. Err then says why, if the file cannot be read at all.
	Format string
	Err    error
	// Holds lists the formats whose lines may stand in a log, or whose events in a trace.
	Holds []string
	// Cut says why a log cannot be read to its end.
	Cut error
	// Parts stand in for a log to whose lines a logger or a launcher has added
	// something. Each has the lines of one Label, as their program printed them.
	Parts []*File
	Label string
}

// Captured is the format of a file that a capture stores under this name, and that has no other.
func Captured(name string) string { return rundir.CapturedDir + "/" + name }

// Is reports whether the file has a format, or may hold its lines.
func (f *File) Is(format string) bool { return f.Format == format || slices.Contains(f.Holds, format) }

// IsStream reports whether it is named as the standard output or error of an execution is.
func (f *File) IsStream() bool { return f.Name == rundir.StdoutLog || f.Name == rundir.StderrLog }

// Disk is the path to open, for readers that must seek.
func (f *File) Disk() string { return cmp.Or(f.Stored, f.Path) }

// Open reads the file unpacked, and as UTF-8. A part ends in the error that its log did.
func (f *File) Open() (io.ReadCloser, error) {
	r, err := input.Open(f.Disk())
	if err != nil || f.Cut == nil {
		return r, err
	}
	return struct {
		io.Reader
		io.Closer
	}{input.Failing(r, f.Cut), r}, nil
}
