package streams

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Logs gives the paths of an execution's stderr and stdout.
func Logs(folder string) []string {
	return []string{filepath.Join(folder, rundir.StderrLog), filepath.Join(folder, rundir.StdoutLog)}
}

// AnyLine reports whether a line of any of the files matches.
func AnyLine(pattern *regexp.Regexp, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return holds(path, pattern) })
}

func holds(path string, pattern *regexp.Regexp) bool {
	log, err := input.Open(path)
	if err != nil {
		return false
	}
	defer log.Close()
	for lines := input.Lines(log); lines.Scan(); {
		if pattern.Match(input.Plain(lines.Bytes())) {
			return true
		}
	}
	return false
}

// Tail is the last lines of a log, without colours.
func Tail(path string) string {
	const size, count = 2048, 10
	log, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer log.Close()
	_, err = log.Seek(-size, io.SeekEnd)
	startsMidLine := err == nil
	var last []string
	for lines := input.Lines(log); lines.Scan(); {
		last = append(last, string(input.Plain(lines.Bytes())))
	}
	if startsMidLine && len(last) > 1 {
		last = last[1:]
	}
	return strings.ToValidUTF8(strings.TrimSpace(strings.Join(last[max(0, len(last)-count):], "\n")), "\ufffd")
}
