package render

import (
	"io"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
)

// Terminal says where text goes.
type Terminal struct {
	Width int // 0 for no limit
	Color bool
}

// Styles, as SGR parameters.
const (
	plain  = ""
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

const indent = "  "

// Text writes a report for a terminal, the answer first.
func Text(w io.Writer, r *report.Report, brief bool, terminal Terminal) error {
	const twoScreens = 96
	doc := view.Compose(r, brief)
	_, err := io.WriteString(w, doc.Draw(twoScreens, func() string {
		return (&screen{Terminal: terminal, brief: brief}).document(doc, r.Run)
	}))
	return err
}

func (s *screen) document(doc *view.Document, run string) string {
	blocks := doc.Blocks
	if !slices.ContainsFunc(doc.Findings, view.Finding.Answers) && len(blocks) > 0 && s.isShort(blocks[0]) {
		s.block(blocks[0]) // its figures are the answer
		s.gap()
		blocks = blocks[1:]
	}
	isNote := func(f view.Finding) bool { return f.Level == report.Note }
	notes := slices.IndexFunc(doc.Findings, isNote)
	if notes < 0 {
		notes = len(doc.Findings)
	}
	for _, finding := range doc.Findings[:notes] {
		s.finding(finding)
	}
	for _, block := range blocks {
		s.block(block)
	}
	s.gap()
	for _, note := range doc.Findings[notes:] {
		s.finding(note)
	}
	s.gap()
	if doc.LeftOut() != "" {
		s.paragraph("", "Not shown: "+doc.LeftOut()+". "+howToSeeMore, faint)
	}
	if run != "" {
		s.path("Run: ", view.Clean(run))
	}
	if len(s.lines) == 0 {
		s.lines = []string{"Nothing to report."}
	}
	return strings.TrimRight(strings.Join(s.lines, "\n"), "\n") + "\n"
}

// isShort reports whether a block leaves room for the warnings on the first screen.
func (s *screen) isShort(block view.Block) bool {
	const mostLines = 18
	trial := screen{Terminal: s.Terminal, brief: s.brief}
	trial.block(block)
	return len(trial.lines) <= mostLines
}

// path gives a path that is too long for its label's line the lines after it.
func (s *screen) path(label, path string) {
	lines := []string{label + path}
	if s.Width > 0 && width(lines[0]) > s.Width {
		lines = append([]string{strings.TrimSpace(label)}, continued(path, s.Width)...)
	}
	s.lines = append(s.lines, s.paintLines(lines, faint)...)
}

const howToSeeMore = "See more with --top N (0: all), --table NAME or --format html."

type screen struct {
	Terminal
	brief bool
	lines []string
}

func (s *screen) paint(words, style string) string {
	if !s.Color || style == plain || words == "" {
		return words
	}
	return "\x1b[" + style + "m" + words + "\x1b[0m"
}

// gap leaves one empty line, except at the top.
func (s *screen) gap() {
	if len(s.lines) > 0 && s.lines[len(s.lines)-1] != "" {
		s.lines = append(s.lines, "")
	}
}

// paragraph wraps words to the width, and hangs them from lead.
func (s *screen) paragraph(lead, words, style string) {
	leadWidth := width(lead)
	room := 0
	if s.Width > 0 {
		room = max(s.Width-leadWidth, narrowest)
	}
	for _, line := range wrap(words, room) {
		s.lines = append(s.lines, lead+s.paint(line, style))
		lead = strings.Repeat(" ", leadWidth)
	}
}

// abridged shortens the long names of code in a sentence of a brief report.
func (s *screen) abridged(sentence string) string {
	if !s.brief || s.Width == 0 {
		return sentence
	}
	return abridge(sentence, max(s.Width*5/8, comfortable))
}

func (s *screen) finding(f view.Finding) {
	const hang = "         "
	style := map[report.Level]string{report.Warning: yellow, report.Advice: cyan}[f.Level]
	level := view.Clean(string(f.Level))
	lead := s.paint(level, style) + hang[min(len(level), len(hang)-1):]
	message := view.Lines(f.Message)
	if f.Where != "" && len(message) > 0 {
		message[0] += " [" + f.Where + "]"
	}
	for _, line := range message {
		s.paragraph(lead, s.abridged(line), bold)
		lead = hang
	}
	for _, line := range view.Lines(f.Evidence) {
		if s.brief && s.Width > 0 {
			line = shorten(s.abridged(line), 4*s.Width)
		}
		s.paragraph(hang, line, plain)
	}
	lead = hang + s.paint("next: ", faint)
	for _, line := range view.Lines(f.Next) {
		s.instruction(lead, line)
		lead = hang + "      "
	}
}

func (s *screen) block(block view.Block) {
	s.gap()
	if len(block.Grids)+len(block.Gaps) == 0 {
		s.paragraph("", block.Title, plain)
		return
	}
	room := s.Width - width(block.Title) - len(indent)
	if block.Where != "" && (s.Width == 0 || room >= narrowest) {
		s.lines = append(s.lines, s.paint(block.Title, bold)+indent+s.paint(shorten(block.Where, max(room, 0)), faint))
	} else {
		s.paragraph("", strings.TrimSpace(block.Title+indent+block.Where), bold)
	}
	for i, grid := range block.Grids {
		if i > 0 {
			s.gap()
		}
		if grid.Title != block.Title {
			s.paragraph(indent, s.abridged(grid.Title), cyan)
		}
		s.grid(grid)
	}
	for _, gap := range block.Gaps {
		state, rest, _ := strings.Cut(gap, ": ")
		s.instruction(indent+s.paint(state+": ", yellow), rest)
	}
}
