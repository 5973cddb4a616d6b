package timetrace

import (
	"bytes"
	"fmt"
	"regexp"
	"sync/atomic"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
)

// The drill-down flags.
const (
	fileFlag     = "file"
	headerFlag   = "header"
	templateFlag = "template"
	latestFlag   = "latest-build"
)

// filter is what the drill-down flags ask for.
type filter struct {
	file, header, template *pattern
	latestOnly             bool
}

func newFilter(given map[string]string) filter {
	return filter{
		file: newPattern(fileFlag, given), header: newPattern(headerFlag, given),
		template:   newPattern(templateFlag, given),
		latestOnly: given[latestFlag] == "true",
	}
}

// drills reports whether the report is about certain headers or templates.
func (f filter) drills() bool { return f.header != nil || f.template != nil }

// check refuses a pattern that matched nothing. It is for after the reading.
func (f filter) check() error {
	for _, p := range []*pattern{f.file, f.header, f.template} {
		switch {
		case p == nil || p.matched.Load():
		case p.fault != nil:
			return analyzer.Usage(fmt.Errorf("--%s %q matches nothing as text, and is no regular expression: %w",
				p.flag, p.text, p.fault))
		default:
			return analyzer.Usage(fmt.Errorf("--%s %q matches no %s of this build; --top 0 lists them all", p.flag,
				p.text, p.flag))
		}
	}
	return nil
}

// pattern matches as plain text or as a regular expression, since the names that
// people paste, such as c++/12/map or vector<$>, mean something else as one.
type pattern struct {
	flag       string
	text       []byte
	expression *regexp.Regexp
	fault      error
	matched    atomic.Bool
}

func newPattern(flag string, given map[string]string) *pattern {
	text := given[flag]
	if text == "" {
		return nil
	}
	p := &pattern{flag: flag, text: []byte(text)}
	if regexp.QuoteMeta(text) != text {
		p.expression, p.fault = regexp.Compile(text)
	}
	return p
}

// matches is true of every name for a nil pattern.
func (p *pattern) matches(name []byte) bool {
	if p == nil {
		return true
	}
	if !bytes.Contains(name, p.text) && (p.expression == nil || !p.expression.Match(name)) {
		return false
	}
	p.matched.Store(true)
	return true
}
