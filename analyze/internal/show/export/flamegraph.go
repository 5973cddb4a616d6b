package export

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/xml"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/show/page"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/units"
)

var (
	//go:embed flamegraph.js
	flameScript string
	//go:embed flamegraph.css
	flameStyle string
)

// The picture's measures, in pixels.
const (
	pictureWidth = 1200
	margin       = 10
	headHeight   = 64
	footHeight   = 46
	rowHeight    = 17
	letterWidth  = 7.3
)

// box is one frame of the picture, placed in units of weight.
type box struct {
	name         string
	depth        int
	start, total int64
}

// layOut gives the root and then the widest frames. The weight of the others stays in their callers.
func layOut(profile *stacks.Profile) (boxes []box, omitted int) {
	const mostFrames = 20_000
	totals := profile.Totals()
	children, omitted := view.Callees(profile, func(node stacks.Node) int64 { return totals[node] }, mostFrames)
	var place func(node stacks.Node, name string, depth int, start int64)
	place = func(node stacks.Node, name string, depth int, start int64) {
		boxes = append(boxes, box{view.Clean(name), depth, start, totals[node]})
		for _, child := range children[node] {
			place(child, profile.Name(profile.Frame(child)), depth+1, start)
			start += totals[child]
		}
	}
	place(stacks.Root, "all", 0, 0)
	return boxes, omitted
}

// flameGraph writes an SVG that is complete without its script, as in an <img>.
func flameGraph(w io.Writer, flame *chart.Flame) error {
	boxes, omitted := layOut(flame.Profile)
	root, unit := boxes[0], flame.Profile.Unit
	depth := slices.MaxFunc(boxes, func(a, b box) int { return a.depth - b.depth }).depth
	floor := headHeight + (depth+1)*rowHeight
	about := view.Quantity(float64(root.total), unit) + " (" + flame.Profile.Type + ")"
	if omitted > 0 {
		about += "; the narrowest " + units.Plural(omitted, "frame") +
			" left out, their weight kept in their callers"
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d">
<style>%[3]s</style>
<rect id="paper" width="100%%" height="100%%"/>
<text id="heading" x="%[4]d" y="24">%[5]s</text>
<text x="%[4]d" y="46">%[6]s</text>
<foreignObject x="%[7]d" y="6" width="360" height="30"><form xmlns="http://www.w3.org/1999/xhtml" id="controls" hidden="">
<input id="search" type="search" placeholder="Search" aria-label="Search frames"/> <button id="reset" type="button">Reset zoom</button>
</form></foreignObject>
<text id="hovered" x="%[4]d" y="%[8]d"></text>
<text id="matched" x="%[4]d" y="%[9]d"></text>
<g id="frames">
`, pictureWidth, floor+footHeight, flameStyle, margin, xmlText(cmp.Or(flame.Title, "Flame graph")), xmlText(about),
		pictureWidth-margin-360, floor+18, floor+36)
	scale := float64(pictureWidth-2*margin) / float64(max(root.total, 1))
	for _, box := range boxes {
		x, y, width := margin+float64(box.start)*scale, floor-(box.depth+1)*rowHeight, float64(box.total)*scale
		name := box.name
		share := 100 * float64(box.total) / float64(max(root.total, 1))
		weight := view.Quantity(float64(box.total), unit) + ", " + units.Percent(share)
		fmt.Fprintf(out, `<g data-box="%d %d %d"><title>%s (%s)</title>`,
			box.depth, box.start, box.total, xmlText(name), xmlText(weight))
		fmt.Fprintf(out, `<rect x="%.2f" y="%d" width="%.2f" height="%d" fill="%s"/>`,
			x, y, width, rowHeight-1, warmColor(name))
		fmt.Fprintf(out, "<text x=\"%.2f\" y=\"%d\">%s</text></g>\n", x+3, y+rowHeight-5, xmlText(label(name, width)))
	}
	fmt.Fprintf(out, "</g>\n<script><![CDATA[\n\"use strict\";\n%s%s]]></script>\n</svg>\n",
		page.NamesScript(), flameScript)
	return out.Flush()
}

// label stands until the script, where it runs, fits a better one.
func label(name string, width float64) string {
	room, letters := int((width-6)/letterWidth), []rune(name)
	switch {
	case len(letters) <= room:
		return name
	case room < 3:
		return ""
	case strings.Contains(name, "/") && !strings.ContainsAny(name, "<( "): // a path is known by its end
		return "…" + string(letters[len(letters)-room+1:])
	}
	return string(letters[:room-1]) + "…"
}

// warmColor gives a name the same colour wherever it appears.
func warmColor(name string) string {
	hash := crc32.ChecksumIEEE([]byte(name))
	return fmt.Sprintf("hsl(%d,85%%,%d%%)", 14+hash%38, 64+(hash>>8)%12)
}

func xmlText(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(view.Clean(text))) // a Builder never fails
	return out.String()
}
