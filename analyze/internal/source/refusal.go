package source

import (
	"bytes"
	"fmt"
	"path"
	"regexp"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/logs"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// unread are the files that people take for an input of perfrig's, by how they start.
var unread = []struct{ start, what string }{
	{`\x7fELF`, "a program or library; to measure one, use perfrig profile -- COMMAND"},
	{`go 1\.\d+ trace\x00`,
		"an execution trace of Go, which go tool trace reads; give a pprof profile, as from -cpuprofile"},
	{`NVIDIA Tegra Profiler Report`, "a report of Nsight Systems; give what nsys export --type sqlite makes of it"},
	{`SQLite format 3\x00`,
		"a database, but no export of Nsight Systems; if it is rocprofv3's, use rocpd convert --output-format csv"},
	{`0\.1% Min FPS,`, "MangoHud's summary; give the log beside it"},
	{`# callgrind format`, "callgrind's output, which callgrind_annotate reads"},
	{`\{"nodes":\[\{"id":\d+,"callFrame"`,
		"a CPU profile of V8, which Chromium's DevTools read; or use perfrig profile -- node --perf-basic-prof SCRIPT"},
	{`# To display the perf\.data header|# ========\r?\n# captured on|` +
		`[^\n]{1,32} \d+(/\d+)? +(\[\d+\] +)?\d+\.\d{6,9}: +\d+ +[\w/-]+:|` +
		`[^\n]{1,32} \d+[^\n]{0,64}\n\t[ 0-9a-f]{16} `,
		"text of perf report, or of perf script without its usual fields; give the perf.data itself"},
	{`\x00?(?:[ -~\t]\x00){4,}[\r\n]`, "text in UTF-16 without a byte order mark; save it as UTF-8"},
	{`\x00{512}`, "a file that starts with a block of NUL bytes"},
	{`7z..'\x1c`, "a 7z archive; unpack it, and give the folder"},
	{`PK\x05\x06`, "a zip archive that holds nothing"},
	{`Rar!\x1a\x07`, "a RAR archive; unpack it, and give the folder"},
	{`version https://git-lfs\.`, "a pointer of Git LFS, and not the file itself; fetch that with git lfs pull"},
	{`(?i)\s*<(!doctype )?html`, "a web page; if it shows the file, download the raw one"},
	{`\{\s*"\$schema":\s*"https://www\.speedscope\.app`, "a profile in speedscope's own format"},
	{`FLR\x00`, "a Java Flight Recording; convert it to collapsed stacks, as with jfrconv"},
	{`gmon\x01`, "the profile of a program built with -pg, which gprof reads"},
}

// whatItIs says what a file that no analyzer read is, and what to do. It is empty if that is not known.
func whatItIs(file *analyzer.File) string {
	saved := savedBytes(file, 0, 4)
	start := headOf(file)
	switch {
	case string(saved) == "\xff\xfe\x00\x00" || string(saved) == "\x00\x00\xfe\xff":
		return "text in UTF-32; save it as UTF-8"
	case bytes.HasPrefix(saved, []byte("\xff\xfe")) && !logs.Recognize(start):
		return "binary data that was saved as UTF-16 text, as PowerShell's > does; copy the original again"
	}
	for _, kind := range unread {
		if regexp.MustCompile(`^(?:` + kind.start + `)`).Match(start) {
			return kind.what
		}
	}
	return ""
}

const anyInput, seeHelp = "trace, profile or log that perfrig knows", "perfrig analyze --help lists them"

// Refusal says why the files gave no report.
func (l *Loose) Refusal() error {
	where, files := l.Subject.Executions[0].Source, l.All()
	var named []string
	for _, file := range files {
		if file.Named {
			named = append(named, file.Path)
		}
	}
	archive, hasArchive := lists.Find(files, func(file *analyzer.File) bool { return file.Format == archiveFormat })
	switch {
	case len(files) == 1 && files[0].Size == 0:
		return fmt.Errorf("%s is empty", files[0].Path)
	case len(files) == 1 && len(named) == 1:
		return refusalOf(files[0])
	case len(files) > 0 && len(files) == len(named):
		return fmt.Errorf("none of %s is a %s; %s", units.List(named, 3), anyInput, seeHelp)
	case len(l.runs) > 0 && !rundir.IsRun(l.runs[0]):
		return fmt.Errorf("%s holds runs, such as %s: unpack it, and name one", where, l.runs[len(l.runs)-1])
	case len(l.runs) > 0:
		return fmt.Errorf("%s holds runs, such as %s: name one, or latest", where, l.runs[len(l.runs)-1])
	case hasArchive && archive.Stored != "":
		return fmt.Errorf("%s holds archives, such as %s: unpack it, and name one", where, archive.Name)
	case hasArchive:
		return fmt.Errorf("nothing under %s is read; an archive such as %s is opened only when you name it",
			where, archive.Path)
	}
	return fmt.Errorf("no traces under %s: it has no trace, as from clang's -ftime-trace, "+
		"and no profile or log that perfrig knows%s", where, causes(files))
}

// causes says what the files of a folder are, if they are few and that is known.
func causes(files []*analyzer.File) (text string) {
	const few = 8
	if len(files) > few {
		return ""
	}
	for _, file := range files {
		if file.Size == 0 {
			text += "\n" + file.Path + " is empty"
		} else if what := whatItIs(file); what != "" {
			text += "\n" + file.Path + " is " + what
		}
	}
	return text
}

func refusalOf(file *analyzer.File) error {
	if what := whatItIs(file); what != "" {
		return fmt.Errorf("%s is not read: it is %s", file.Path, what)
	}
	switch {
	case file.Cut != nil:
		return fmt.Errorf("%s is cut off or damaged (%w), and holds no figures before that point", file.Path, file.Cut)
	case EndsMidLine(file):
		return fmt.Errorf("%s is no %s, and it ends in the middle of a line", file.Path, anyInput)
	case path.Ext(file.Name) == ".csv":
		return fmt.Errorf("%s is no CSV as perf stat, toplev, tracy-csvexport, a device's profiler or a frame logger "+
			"writes it; is its header whole, and on the first line?", file.Path)
	}
	return fmt.Errorf("%s is no %s; %s", file.Path, anyInput, seeHelp)
}

// EndsMidLine reports whether a text stops without a line end or a closing
// bracket. A compressed one need not be asked, as unpacking it tells.
func EndsMidLine(file *analyzer.File) bool {
	const size = 64
	if isCompressed(file) || !logs.Recognize(headOf(file)) {
		return false
	}
	last := bytes.ReplaceAll(savedBytes(file, file.Size-size, size), []byte{0}, nil) // half of UTF-16 is zeros
	last = bytes.TrimRight(input.Plain(last), " \t")
	ends := "\r\n}]"
	if file.Format == logs.Format {
		ends = "\r\n}" // the prefix of a line is full of square brackets
	}
	return len(last) > 0 && !bytes.ContainsAny(last[len(last)-1:], ends)
}
