package flame_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"yarnscope/internal/testkit"
	"yarnscope/internal/testkit/browser"
	"yarnscope/schemas"
	"yarnscope/sinks/flame"
)

const sampleJob = "main;map;sort;sort;compare 20\nmain;map;parse( 30\nmain;reduce;sort 10\nmain;</script><b>]]> 40\n"

// visit serves a document under a policy that allows only the graph's own hashes.
func visit(t *testing.T, page *browser.Page, contentType, document string) {
	t.Helper()
	script, style := flame.CSPSources()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; img-src 'self'; script-src "+script+"; style-src "+style)
		w.Header().Set("Content-Type", contentType)
		if _, err := io.WriteString(w, document); err != nil {
			t.Log(err) // the browser hangs up on a large favicon
		}
	}))
	t.Cleanup(server.Close)
	page.Do(chromedp.Navigate(server.URL))
}

type rectangle struct{ X, Y, Width, Height float64 }

// locate finds a frame of the last graph on the page.
func locate(page *browser.Page, name string) rectangle {
	return browser.Eval[rectangle](page, fmt.Sprintf(`{
		const title = [...document.querySelectorAll(".frames title")].findLast((t) => t.textContent.startsWith(%q));
		const r = title.nextSibling.getBoundingClientRect();
		({X: r.x, Y: r.y, Width: r.width, Height: r.height})}`, name+"\n"))
}

func click(page *browser.Page, name string) {
	r := locate(page, name)
	page.Do(chromedp.MouseClickXY(r.X+r.Width/2, r.Y+r.Height/2))
}

// search uses Ctrl-F because chromedp types a "/" even if the page takes the key.
func search(page *browser.Page, keys string) {
	page.Do(chromedp.KeyEvent("f", chromedp.KeyModifiers(kb.ModifierCtrl)), chromedp.KeyEvent(keys))
}

func expectText(t *testing.T, page *browser.Page, selector, want string) {
	t.Helper()
	if got := browser.Eval[string](page, fmt.Sprintf(`[...document.querySelectorAll(%q)].at(-1).textContent`, selector)); got != want {
		t.Errorf("%s reads %q, want %q", selector, got, want)
	}
}

func expectShare(t *testing.T, page *browser.Page, name string, want float64) {
	t.Helper()
	if got := locate(page, name).Width / locate(page, "all").Width; math.Abs(got-want) > 0.002 {
		t.Errorf("%s takes %.3f of the width, want %.3f", name, got, want)
	}
}

func TestZoomSearchAndKeysInABrowser(t *testing.T) {
	page := browser.Start(t)
	svg := draw(t, read(t, sampleJob), flame.Options{})
	for contentType, document := range map[string]string{
		"image/svg+xml":            svg,
		"text/html; charset=utf-8": "<!doctype html><title>Two graphs</title>" + draw(t, read(t, "other 1"), flame.Options{}) + svg,
	} {
		visit(t, page, contentType, document)
		click(page, "</script><b>]]>")
		expectText(t, page, ".name", "</script><b>]]>")
		if browser.Eval[bool](page, `document.querySelector("b") !== null`) {
			t.Error("a frame's name became markup")
		}

		click(page, "all")
		expectShare(t, page, "parse(", 0.3)
		click(page, "map")
		expectShare(t, page, "parse(", 0.6)
		expectShare(t, page, "reduce", 0)
		search(page, "^sort$")
		expectText(t, page, ".matched", "Matched 30.00% of all, 40.00% of the zoom")
		page.Do(chromedp.Click(chromedp.CSS("button:enabled")))
		expectShare(t, page, "reduce", 0.1)
		expectText(t, page, ".matched", "Matched 30.00%")

		page.Do(chromedp.KeyEvent(kb.Escape))
		expectText(t, page, ".matched", "")
		page.Do(chromedp.KeyEvent(kb.ArrowUp + kb.ArrowUp + kb.ArrowRight + kb.Enter))
		expectShare(t, page, "reduce", 1)
		page.Do(chromedp.KeyEvent(kb.Escape + "/" + kb.Backspace + "se(" + kb.Enter))
		expectText(t, page, ".status", "parse(30 samples, 30%; own 30%")
	}

	visit(t, page, "image/svg+xml", draw(t, flame.Difference{Before: read(t, sampleJob), After: read(t, "main;sort 9\nmain;x 1")}, flame.Options{}))
	search(page, "sort")
	expectText(t, page, ".matched", "Matched 30.00% before, 90.00% after")

	visit(t, page, "image/svg+xml", draw(t, read(t, strings.Repeat("deep;", 200)+"leaf 1"), flame.Options{}))
	page.Do(chromedp.Evaluate[chromedp.Void](`new Promise(requestAnimationFrame).then(() => {})`, chromedp.EvalAwaitPromise))
	page.Screenshot("deep")
	searchBox := browser.Eval[float64](page, `document.querySelector("input").getBoundingClientRect().y`)
	if root := locate(page, "all"); root.Y > browser.Eval[float64](page, "innerHeight") || searchBox < 0 {
		t.Errorf("a deep graph opens with its root at %v and its search box at %v", root.Y, searchBox)
	}

	visit(t, page, "image/svg+xml", strings.Replace(svg, `"use strict";`, `"use strict"; `, 1))
	if len(page.Errors()) == 0 {
		t.Error("an altered script passed the content security policy")
	}
}

// The screenshots are for people: go test -artifacts -outputdir DIR keeps them.
func TestLabelsFitTheirBoxesInARealProfile(t *testing.T) {
	text, err := os.ReadFile(testkit.SharedData(t, "perf", "jvm-perf-script-collapsed.txt"))
	if err != nil {
		t.Fatal(err)
	}
	p, changed := read(t, string(text)), read(t, strings.ReplaceAll(string(text), "gallopRight", "gallopFar"))
	changed.Add("SpillThread;[libz.so.1.2.13]", 1e9)
	p.Unit, changed.Unit = schemas.Nanoseconds, schemas.Nanoseconds
	page := browser.Start(t)
	check := func(name string) {
		page.Screenshot(name)
		overflowing := browser.Eval[[]string](page, `[...document.querySelectorAll(".frames g:not(.away) text")]
			.filter((label) => label.getBBox().width > label.previousSibling.getBBox().width).map((label) => label.textContent)`)
		if len(overflowing) > 0 {
			t.Errorf("%s: %q overflow", name, overflowing)
		}
	}
	visit(t, page, "image/svg+xml", draw(t, p, flame.Options{Subtitle: "A small JVM"}))
	check("light")
	page.PreferColorScheme("dark")
	search(page, "mapOnce"+kb.Enter+"n"+kb.Enter)
	search(page, "merge")
	check("dark-zoomed")
	visit(t, page, "image/svg+xml", draw(t, p.JavaOnly(), flame.Options{Palette: flame.IO, Reverse: true, Icicle: true}))
	check("dark-reversed")
	page.PreferColorScheme("light")
	visit(t, page, "image/svg+xml", draw(t, flame.Difference{Before: p, After: changed, Normalize: true}, flame.Options{}))
	check("differential")
}
