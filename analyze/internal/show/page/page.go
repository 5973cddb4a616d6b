// Package page writes a report as one HTML file that works offline.
//
// Findings and the first rows of tables are plain HTML, readable with scripts off. Further
// rows and charts travel as data, and the script draws what is in view. The page is
// written after every run, so it is built by appending, without templates.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"io/fs"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
)

//go:embed script style
var assets embed.FS

// Write renders the page. One that comes out too large is made again with less detail.
func Write(w io.Writer, r *report.Report) error {
	sections, source := view.Distinguish(r.Sections), ""
	if r.Run == "" {
		source = sharedSource(r)
	}
	limits := limitsFor(r)
	for {
		p := &page{report: r, sections: sections, source: source, limits: limits}
		p.arrange()
		p.document()
		if !p.full() {
			_, err := w.Write(p.out.Bytes())
			return err
		}
		limits = limits.tightened(p.spent)
	}
}

type page struct {
	contents
	out       bytes.Buffer
	report    *report.Report
	sections  []view.Section
	source    string // of loose files: the path that holds them all
	limits    limits
	spent     spent
	shortened bool // some text was cut
}

func (p *page) full() bool { return p.out.Len() >= largestPage }

// markup is HTML of our own, which printf leaves as it is.
type markup string

// printf escapes every string among its arguments, so that no call can forget to.
func (p *page) printf(format markup, args ...any) {
	if p.full() {
		return
	}
	for i, arg := range args {
		if text, isText := arg.(string); isText {
			args[i] = html.EscapeString(p.text(text))
		}
	}
	fmt.Fprintf(&p.out, string(format), args...)
}

// text is a name or a line as the page holds it.
func (p *page) text(text string) string {
	if len(text) > p.limits.letters {
		if letters := []rune(text); len(letters) > p.limits.letters {
			p.shortened = true
			text = string(letters[:p.limits.letters/2]) + "…" + string(letters[len(letters)-p.limits.letters/2:])
		}
	}
	return view.Clean(text)
}

func (p *page) document() {
	script, digest := scriptAndDigest()
	p.out.Grow(len(script) + 64<<10)
	p.printf(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'">
<link rel="icon" href="data:,">
<title>%s · perfrig</title>
<style>%s</style>
</head>
<body>
`, markup(base64.StdEncoding.EncodeToString(digest[:])), title(p.report), style())
	findings := view.Findings(p.sections, false)
	p.header()
	p.navigation(len(findings) > 0)
	p.printf("<main>\n")
	p.findings(findings)
	for i, kind := range p.kinds {
		p.kind(i, kind)
	}
	if len(p.unmeasured) > 0 {
		p.printf("<section id=\"not-measured\"><h2>Not measured</h2>\n")
		p.gaps(p.unmeasured...)
		p.printf("</section>\n")
	}
	if len(findings)+len(p.kinds)+len(p.unmeasured) == 0 {
		p.printf("<p>Nothing to report.</p>\n")
	}
	p.leftOut(p.omitted, "section")
	if p.shortened {
		p.printf("<p class=\"left-out\">Texts of more than %d characters have lost their middle. %s</p>\n",
			p.limits.letters, whereTheRestIs)
	}
	p.printf("</main>\n<script>")
	p.out.Write(script) // printf would copy it twice
	p.printf("</script>\n</body>\n</html>\n")
}

var (
	style           = sync.OnceValue(func() []byte { return bundle("", "style") })
	scriptAndDigest = sync.OnceValues(func() ([]byte, [sha256.Size]byte) {
		script := bundle(`"use strict";`, "script")
		return script, sha256.Sum256(script)
	})
)

// NamesScript is the part of the page's script that fits names into boxes.
func NamesScript() string {
	script, _ := assets.ReadFile("script/names.js") // embedded files cannot fail to read
	return string(script)
}

// bundle joins the files of a folder, after a first line. Their order is free: the script only
// declares things until the document has loaded.
func bundle(first, folder string) []byte {
	parts := [][]byte{[]byte(first)}
	names, _ := fs.Glob(assets, folder+"/*") // embedded files cannot fail to read
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		parts = append(parts, content)
	}
	// A checkout with CRLF would break the hash, which browsers take after turning it into LF.
	return bytes.ReplaceAll(bytes.Join(parts, []byte("\n")), []byte("\r"), nil)
}
