package page

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/perfrig/perfrig/analyze/internal/export"
	"github.com/perfrig/perfrig/analyze/internal/render/reporttest"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/testenv"
)

// tab drives one page of a headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(2*time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopProcess() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// open loads a file, and fails the test on anything that the console shows:
// exceptions, and requests or scripts that the page's policy blocked.
func open(browser context.Context, t *testing.T, name string, content []byte) tab {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(browser, 2*time.Minute)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil {
				t.Errorf("console: %v", message)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-done })
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(1200, 900), chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String()))
	return page
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// expect waits until an expression has the value, since charts are drawn a frame later.
func (b tab) expect(expression string, want any) {
	b.Helper()
	var got string
	var err error
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(20 * time.Millisecond) {
		script := "{ const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)]; String(" + expression + ") }"
		if got, err = chromedp.Run(b.ctx, chromedp.Evaluate[string](script)); err == nil && got == fmt.Sprint(want) {
			return
		}
	}
	b.Fatalf("%s is %q (%v), want %v", expression, got, err, want)
}

// clickAt clicks an element at a share of its width, and some pixels below its top.
func (b tab) clickAt(selector string, across, down float64) {
	b.Helper()
	point, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect();
		[box.left + box.width * %v, box.top + %v] }`, selector, across, down)))
	if err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.MouseClickXY(point[0], point[1]))
}

func (b tab) click(selector string) {
	b.Helper()
	b.clickAt(selector, 0.5, 7)
}

func (b tab) press(selector, keys string) {
	b.Helper()
	b.expect(fmt.Sprintf("($(%q).focus(), true)", selector), true)
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) drawn() {
	b.Helper()
	b.expect(`$$("figure").every(f => f.querySelector("svg") || f.querySelector("canvas").getAttribute("width"))`, true)
}

func written(t testing.TB, r *report.Report) []byte {
	var out bytes.Buffer
	if err := Write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestInBrowser(t *testing.T) {
	browser := startBrowser(t)
	for name, check := range map[string]func(tab){
		"tables sort by value, filter and fold": checkTables,
		"findings unfold their evidence":        checkEvidence,
		"flame graphs zoom and search":          checkFlame,
		"marks open timelines":                  checkTimeline,
		"charts have axes and tooltips":         checkPlots,
		"dark and narrow":                       checkLayout,
	} {
		t.Run(name, func(t *testing.T) {
			page := open(browser, t, "report.html", written(t, reporttest.Run()))
			page.drawn()
			check(page)
		})
	}
	const awkward = `</script><b id="stray">]]><!--<script> "'&amp;`
	t.Run("names stay text", func(t *testing.T) {
		page := open(browser, t, "report.html", written(t, reporttest.Named(awkward)))
		page.drawn()
		page.click(".mark")
		page.expect(`$(".opened figcaption").textContent`, "Timeline of "+awkward)
		page.expect(`$("td").textContent`, awkward)
		page.expect(`$$("#stray").length`, 0)
	})
	t.Run("the exported flame graph zooms and searches", func(t *testing.T) {
		var picture bytes.Buffer
		if err := export.Candidates(reporttest.Named(awkward), "flamegraph")[0].Write(&picture); err != nil {
			t.Fatal(err)
		}
		page := open(browser, t, "flame.svg", picture.Bytes())
		page.expect(`$("#frames g:nth-child(3) text").textContent`, awkward)
		page.press("#search", "STRAY")
		page.expect(`$("#matched").textContent`, "Matched: 75.0%")
		page.click("#frames g:last-child rect")
		page.expect(`$$("#frames g:not(.outside) text").map(e => e.textContent)`, "all,main,load")
		page.click("#reset")
		page.expect(`$$(".outside, #stray").length`, 0)
	})
}

func checkTables(b tab) {
	const firstRow = `$("#s2t0 tbody td").textContent`
	b.expect(`$$("#s2t0 tbody tr").length`, 12)
	b.click("#s2t0 td button")
	b.expect(`$("#s2t0 td span").textContent`, reporttest.LongName)
	b.expect(`(navigator.clipboard.writeText = async text => { window.copied = text }, true)`, true)
	b.click("#s2t0 td button:last-child")
	b.expect(`window.copied`, reporttest.LongName)

	b.click("#s2t0 th.n button")
	b.expect(firstRow, "multiply") // 2.00 s, though "900 ms" is the larger text
	b.press("#s2t0 th.n button", kb.Enter)
	b.expect(firstRow, "step26")
	b.press("#s2t0 input", "allocator")
	b.expect(`$$("#s2t0 tbody tr").length`, 1)
	b.press("#s2t0 input", strings.Repeat(kb.Backspace, len("allocator")))
	b.click("#s2t0 > button")
	b.expect(`$$("#s2t0 tbody tr").length`, 30)
}

func checkEvidence(b tab) {
	b.expect(`$$("h2").map(h => h.firstChild.data.trim())`, "Findings,Changes,Timing,Profile")
	b.expect(`$("#s2t1").open`, false)
	b.click(".finding.advice a")
	b.expect(`$("#s2t1").open && $("#s2t1").getBoundingClientRect().top < innerHeight`, true)
}

func checkFlame(b tab) {
	const selected = `$(".flame .selected").textContent.split(" · ").slice(0, 2)`
	b.press(".flame input", "multi")
	b.expect(`$(".flame .found").textContent`, "Matched: 750 ms, 75.0%") // it calls itself, and counts once
	b.clickAt(".flame canvas", 0.1, 2.5*19)
	b.expect(selected, "load,cpu time: 250 ms, 25.0%")
	b.clickAt(".flame canvas", 0.1, 1.5*19)
	b.expect(selected, "main,cpu time: 1 s, 100.0%")
	b.press(".flame canvas", kb.ArrowDown+kb.Enter)
	b.clickAt(".flame canvas", 0.1, 2.5*19) // where load was before the zoom
	b.expect(selected, "multiply,cpu time: 750 ms, 75.0%")
	b.clickAt(".flame + .flame canvas", 0.1, 2.5*19)
	b.expect(`$(".flame + .flame .selected").textContent.split(" · ").pop()`, "baseline 600 ms, -58.3%")
}

func checkTimeline(b tab) {
	b.press(".mark", kb.Enter)
	b.drawn()
	b.press(".opened input", "write"+kb.Enter)
	b.expect(`$(".opened .selected").textContent`, "write · 4 ms, from 4 ms · multiply multiply")
	b.click(".opened > button")
	b.expect(`$$(".opened figure").length`, 0)
}

func checkPlots(b tab) {
	b.expect(`$$(".plot")[0].querySelector(".axis").textContent`, "multiply010 ms20 ms30 ms40 ms")
	b.press(".plot + .plot svg", kb.ArrowRight+kb.ArrowRight)
	b.expect(`[...$("#tooltip").children].map(e => e.textContent)`, "multiply,wall_time: 4 s,interval: 3 s … 5 s,threads: 2")
	b.expect(`$$(".distribution [role=img]")[1].ariaLabel.split(", ")[1]`, "median 9.25 ms of 4")
	b.expect(`$(".bars [role=img]").ariaLabel`, "multiply, multiply: 3 MiB, other: 1 MiB")
	b.expect(`$$(".node").sort((a, b) => a.getBBox().x - b.getBBox().x).map(n => n.textContent)`, "load,multiply,store")
}

func checkLayout(b tab) {
	const paper = `getComputedStyle(document.body).backgroundColor`
	b.expect(paper, "rgb(255, 255, 255)")
	b.click("#theme")
	b.expect(paper, "rgb(21, 24, 29)")
	b.do(chromedp.EmulateViewport(360, 700))
	b.expect(`document.documentElement.scrollWidth <= 360`, true)
}
