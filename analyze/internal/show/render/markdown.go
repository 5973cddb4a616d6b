package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// Markdown writes a report for a pull request or a bug report. A brief one
// shortens long names and has no Detail columns, to stay at a few kilobytes.
func Markdown(w io.Writer, r *report.Report, brief bool) error {
	const longComment, ranked = 144, 5 // lines, and rows of a ranking
	doc := view.Compose(r, brief)
	doc.CutRankings(ranked)
	_, err := io.WriteString(w, doc.Draw(longComment, func() string { return markdownDocument(doc, r.Run, brief) }))
	return err
}

// longestName is in letters, and holds for a brief report.
const longestName = 100

func markdownDocument(doc *view.Document, run string, brief bool) string {
	var out strings.Builder
	for _, finding := range doc.Findings {
		if brief {
			finding.Message = abridge(finding.Message, longestName)
		}
		markdownFinding(&out, finding)
	}
	for _, block := range doc.Blocks {
		if len(block.Grids)+len(block.Gaps) == 0 {
			fmt.Fprintf(&out, "\n%s\n", escape(block.Title))
			continue
		}
		fmt.Fprintf(&out, "\n### %s", escape(block.Title))
		if block.Where != "" {
			fmt.Fprintf(&out, ": %s", escape(block.Where))
		}
		out.WriteString("\n")
		for _, grid := range block.Grids {
			if grid.Title != "" && grid.Title != block.Title {
				if brief {
					grid.Title = abridge(grid.Title, longestName)
				}
				fmt.Fprintf(&out, "\n**%s**\n", escape(strings.TrimSpace(grid.Title)))
			}
			markdownGrid(&out, grid, brief)
		}
		for _, gap := range block.Gaps {
			fmt.Fprintf(&out, "\n> %s\n", escape(gap))
		}
	}
	if doc.LeftOut() != "" {
		fmt.Fprintf(&out, "\nNot shown: %s. %s\n", escape(doc.LeftOut()), howToSeeMore)
	}
	if run != "" {
		fmt.Fprintf(&out, "\nRun: %s\n", code(view.Clean(run)))
	}
	return strings.TrimPrefix(out.String(), "\n")
}

func markdownFinding(out *strings.Builder, f view.Finding) {
	fmt.Fprintf(out, "- **%s:** %s", escape(view.Heading("", string(f.Level))), escape(view.Clean(f.Message)))
	if f.Where != "" {
		fmt.Fprintf(out, " (%s)", escape(f.Where))
	}
	out.WriteString("\n")
	if evidence := view.Lines(f.Evidence); len(evidence) == 1 {
		fmt.Fprintf(out, "  - Evidence: %s\n", escape(evidence[0]))
	} else if len(evidence) > 1 {
		fence := backticks(strings.Join(evidence, " "), 3)
		fmt.Fprintf(out, "  %s\n  %s\n  %s\n", fence, strings.Join(evidence, "\n  "), fence)
	}
	if f.Next != "" {
		fmt.Fprintf(out, "  - Next: %s\n", escape(view.Clean(f.Next)))
	}
}

func markdownGrid(out *strings.Builder, grid view.Grid, brief bool) {
	const mostColumns = 8
	if len(grid.Rows) == 0 || len(grid.Columns) == 0 {
		out.WriteString("\nNone.\n")
		return
	}
	var shown []int
	var head, rule, notes []string
	for i, column := range grid.Columns {
		if brief && column.Detail && len(grid.Columns) > mostColumns {
			notes = append(notes, column.Name)
			continue
		}
		shown = append(shown, i)
		head = append(head, escape(column.Name))
		rule = append(rule, "---")
		if column.Numeric {
			rule[len(rule)-1] = "--:"
		}
	}
	line := func(cells []string) { fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | ")) }
	out.WriteString("\n")
	line(head)
	line(rule)
	for _, row := range grid.Rows {
		var cells []string
		for _, i := range shown {
			cell := row[i]
			if brief && grid.Columns[i].Name == commandColumn && width(cell.Text) > longestName {
				cell.Text = units.Command(cell.Text, longestName)
			}
			if brief && !grid.Columns[i].Wrap && !isProse(cell.Text) {
				cell.Text = shorten(cell.Text, longestName)
			}
			cells = append(cells, markdownCell(cell))
		}
		line(cells)
	}
	if len(notes) > 0 {
		notes = []string{view.Named("column", notes, 4)}
	}
	if grid.Omitted > 0 {
		notes = slices.Insert(notes, 0, units.Plural(grid.Omitted, "more row"))
	}
	if len(notes) > 0 {
		fmt.Fprintf(out, "\nNot shown: %s.\n", escape(strings.Join(notes, "; ")))
	}
}

func markdownCell(cell view.Cell) string {
	words := strings.TrimLeft(cell.Text, " ")
	// Markdown would swallow the indentation of a tree.
	depth := strings.Repeat("&nbsp;", len(cell.Text)-len(words))
	if words != "" && (cell.Tone == view.Good || cell.Tone == view.Bad) {
		return depth + "**" + escape(words) + "**"
	}
	return depth + escape(words)
}

// escape keeps text from becoming markup, a link, a formula or a mention. An
// underscore inside a word is none of these, and metric names are full of them.
func escape(words string) string {
	var out strings.Builder
	letters := []rune(words)
	inWord := func(at int) bool {
		return at >= 0 && at < len(letters) && (unicode.IsLetter(letters[at]) || unicode.IsDigit(letters[at]))
	}
	for i, r := range letters {
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '&':
			out.WriteString("&amp;")
		case (r == '@' || r == '#') && !inWord(i-1) && inWord(i+1):
			out.WriteString(string(r) + "&#8203;") // forges link these even after a backslash
		case strings.ContainsRune("\\`*[]|~$", r), r == '_' && (!inWord(i-1) || !inWord(i+1)):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func code(words string) string {
	fence := backticks(words, 1)
	if len(fence) > 1 {
		words = " " + words + " "
	}
	return fence + words + fence
}

// backticks is a fence that does not occur in words.
func backticks(words string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(words, fence) {
		fence += fence
	}
	return fence
}
