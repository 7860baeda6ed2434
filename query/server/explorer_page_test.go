package server

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/cairn/cairn/internal/testgraph"
)

func TestExplorerInABrowser(t *testing.T) {
	b, towns := openBrowser(t), explorerTowns(t)

	b.visit(t, "from a name to its like and its neighbours", towns, nil, "", func(*testing.T) {
		b.see("h1", "133 nodes, 260 edges")
		b.shortcut("/")
		b.press("sao tome\r")
		b.see("dt, dd", "serial|9007199254740993")
		b.see("#hits li > a", "Town 6|Town 8|Town 5")
		b.shortcut("f")
		b.press("n.side = 'west'\r")
		b.see("#hits li > a", "Town 5|Town 9")
		b.see("#hits .why", "Shares 2 neighbours: Town 6, hub")
		b.press(" AND\r")
		b.see("#hits .failure", "column")
		b.eval("history.back()")
		b.see("#hits li > a", "Town 5|Town 9")

		b.press(kb.Escape + "n")
		b.see("#drawing text", "São Tomé|Town 6|Town 8|hub")
		b.click("#drawing a:last-child circle")
		b.see("#hits", "It has no vector")
		b.see(".pager", "1–43 of 130 neighbours")
		b.click(".pager button:last-child")
		b.see(".pager", "44–86 of 130")
		b.press("\r")
		b.see(".pager", "87–130 of 130")
		b.do(chromedp.Reload())
		b.see("#drawing text", "hub|Town 86|Town 87")

		b.eval("location.hash = 'node=alone&view=neighbors'")
		b.see(".cover", "It has no edges")
		b.eval("location.hash = 'node=gone'")
		b.see("#subject", `no such node: "gone"`)
	})

	b.visit(t, "the map", towns, nil, "/#color=side", func(t *testing.T) { useTheMap(t, b) })

	odd := url.Values{"node": {explorerMarkup}, "color": {"side"}}
	b.visit(t, "markup stays text", towns, nil, "/#"+odd.Encode(), func(t *testing.T) {
		for _, selector := range []string{"h1", ".tags", "dt", "dd", "#map-legend", "#color"} {
			b.see(selector, explorerMarkup)
		}
		b.shortcut("/")
		b.press("<img")
		b.see("#suggestions bdi", explorerMarkup)
		b.press(kb.Escape + "n")
		b.see("#ties", explorerMarkup)
		b.see("#drawing a", explorerMarkup)
		b.click("#drawing a:last-child circle")
		b.see("#hits li > a", explorerMarkup)
		testgraph.Equal(t, "elements made of text", b.eval("document.querySelectorAll('#injected, body script').length"), "0")
	})

	b.visit(t, "queries", towns, nil, "/#node=7&view=query", func(t *testing.T) {
		run := func(query string) {
			b.eval(fmt.Sprintf("document.querySelector('textarea').value = %q", query))
			b.do(chromedp.Focus(chromedp.CSS("textarea")), chromedp.KeyEvent("\r", chromedp.KeyModifiers(kb.ModifierCtrl)))
		}
		b.see("#examples", "Similar nodes")
		for i, heading := range []string{"a|e|b", "nodes", "paths", "score"} {
			b.click(fmt.Sprintf("#examples button:nth-child(%d)", i+1))
			b.see("#result th", heading)
		}
		b.see("#result td", "Town 6")
		testgraph.Equal(t, "paint on the hidden map", b.eval(mapCorner), "0")
		run("MATCH p = (n {id: $node})-[:ROAD]->() RETURN n.serial, n.none, [1.0], p")
		b.see("#result td", "9007199254740993|null|[1.0]|7 –ROAD→ 8")
		b.click("#result a:last-child")
		b.see("h1", "Town 8")
		run("MATCH (a), (b) RETURN a.size")
		b.see("#result", "The first 500 rows")
		run("MATCH (n)\nRETURN nope")
		b.see("#result mark", "n")
		run("MATCH ({id: '129'})-[e]->(n) RETURN n.side, n, e")
		b.see("#result td", explorerMarkup+"|"+explorerMarkup)
		testgraph.Equal(t, "elements made of text", b.eval("document.querySelectorAll('#injected').length"), "0")
	})

	const token = "a-token-for-the-test"
	b.visit(t, "a token, and no embedding", explorerDB(t, nil, testgraph.Edges("a>b")), &Options{Token: token}, "/#node=a", func(t *testing.T) {
		b.see("dialog", "needs a token")
		b.press("wrong\r")
		b.see("dialog", "refused")
		b.press(token + "\r")
		b.see("#hits", "No embedding yet")
		b.do(chromedp.Reload())
		b.see("#map-notice", "No embedding yet")
		b.press("n")
		b.see("#drawing text", "a|b")
		testgraph.Equal(t, "token in the address", strings.Contains(b.eval("location.href"), token), false)
	})

	b.do(chromedp.Navigate(mountExplorer(t, explorerDB(t, nil, nil), nil)))
	b.see("#subject", "The database is empty")
	refusal := b.eval("(async () => { document.body.innerHTML = 'text' })().catch((error) => error.message)")
	testgraph.Equal(t, "the policy forbids markup from text", strings.Contains(refusal, "TrustedHTML"), true)
}

// mapCorner is a script for how red the map's first pixel is.
const mapCorner = "document.getElementById('dots').getContext('2d').getImageData(0, 0, 1, 1).data[0]"

func useTheMap(t *testing.T, b *browserTab) {
	// A script for the page's coordinates of the first pixel that is as orange as the second group's dots.
	const orangeDot = `(() => {
		const canvas = document.getElementById("dots"), {left, top} = canvas.getBoundingClientRect();
		const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		const at = data.findIndex((red, i) => i % 4 === 0 && red - data[i + 2] > 150 && data[i + 1] > 110) / 4;
		return at < 0 ? "" : [left + (at % width), top + Math.floor(at / width)];
	})()`
	var x, y float64
	moved := func(from string) string {
		to := b.await(orangeDot, func(got string) bool { return got != "" && got != from })
		_, err := fmt.Sscanf(to, "%g,%g", &x, &y)
		testgraph.Must(t, err)
		return to
	}
	b.see("#map-legend span", "east65|west65")
	b.await("document.getElementById('map-caption').childNodes[0]?.data", func(got string) bool { return got == "t-SNE of 131 nodes" })
	const painted = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(done))))"
	b.eval(painted)
	home := moved("")
	b.do(chromedp.DragAndDropXY(700, 400, 730, 420, 2))
	dragged := fmt.Sprintf("%g,%g", x+30, y+20)
	b.await(orangeDot, func(got string) bool { return got == dragged })
	b.press("-")
	moved(dragged)
	b.do(chromedp.MouseClickXY(x, y+2))
	b.see("dt", "size")
	b.press("0")
	b.await(orangeDot, func(got string) bool { return got == home })

	b.press("t")
	b.await(mapCorner, func(red string) bool { return red == "15" })
	b.press("t")
	b.await(mapCorner, func(red string) bool { return red == "251" })
}

// BenchmarkExplorerFrame times the page's drawing of a map of 20,000 nodes, dots and names, 1,070 by 800 points large.
func BenchmarkExplorerFrame(b *testing.B) {
	tab := openBrowser(b)
	tab.do(chromedp.Navigate(mountExplorer(b, explorerDB(b, nil, nil), nil)))
	for _, ratio := range []int{1, 2} {
		b.Run(fmt.Sprintf("%dx", ratio), func(b *testing.B) {
			milliseconds, err := strconv.ParseFloat(tab.eval(fmt.Sprintf(`(async (frames, ratio) => {
				const [{Camera}, {Cloud}, {Dots}, {Marks}] = await Promise.all(["camera", "cloud", "dots", "marks"].map((name) => import("./explorer/" + name + ".js")));
				const canvas = () => Object.assign(document.createElement("canvas"), {width: 1070 * ratio, height: 800 * ratio});
				const camera = Object.assign(new Camera(), {width: 1070, height: 800});
				const cloud = new Cloud(Array.from({length: 20000}, (_, i) => ({id: "" + i, name: "Node number " + i, number: i, degree: 1 / Math.random()})));
				cloud.aim(Array.from({length: 40000}, () => 1000 * Math.random()));
				const dots = new Dots(canvas()), marks = new Marks(canvas(), camera);
				const layers = [{rows: cloud.numbers, color: "#3d7eea", opacity: 0.85}], start = performance.now();
				for (let frame = 0; frame < frames; frame++) {
					camera.jump({x: 0, y: 0, zoom: 1 + frame %% 20 / 10});
					dots.draw(cloud, camera, layers, "#ffffff");
					marks.draw(cloud, () => true);
				}
				return performance.now() - start;
			})(%d, %d)`, b.N, ratio)), 64)
			testgraph.Must(b, err)
			b.ReportMetric(milliseconds*1e6/float64(b.N), "ns/op")
		})
	}
}
