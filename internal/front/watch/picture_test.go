package watch_test

import (
	"cmp"
	"flag"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

var picture = flag.String("picture", "", "write the screen of TestPicture to this SVG `file`")

// TestPicture plays the scene of docs/images/watch.svg.
func TestPicture(t *testing.T) {
	r := newRig(t)
	ctx, userHome := hosttest.Context(t), hosttest.TempDir(t)
	dir := filepath.Join(userHome, "shop")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	agent := &protocol.Backend{Kind: protocol.BackendACP, Command: acptest.Command()}
	session := func(name string, backend *protocol.Backend) string {
		return hosttest.Must(r.c.CreateSession(ctx, protocol.SessionCreateInput{Name: name, Backend: backend, Cwd: dir}))(t).SessionID
	}
	prompt := func(id, shown, script string) {
		hosttest.Must(r.c.Submit(ctx, protocol.SubmitInput{SessionID: id, Content: protocol.Content{Text: script, DisplayText: shown}}))(t)
	}
	hosttest.Must(r.c.CreateSession(ctx, protocol.SessionCreateInput{Name: "release-notes", Title: "What is new in 2.4", Backend: agent, Cwd: dir}))(t)
	lint, fixer := session("lint", nil), session("fix-checkout", agent)
	r.submit(lint, "exit 1")
	build := session("build", nil)
	prompt(build, "make generate", forever)
	r.submit(build, "make test", "make package", "make publish")
	prompt(session("reviewer", agent), "Review the payments branch", "wait")
	prompt(fixer, "Why does the checkout test fail?", update(`"sessionUpdate":"tool_call","toolCallId":"test","title":"go test ./checkout",`+
		`"status":"failed","_meta":{"terminal_output":{"data":"total_test.go:31: got 19.98, want 19.99"},"terminal_exit":{"exit_code":1}}`)+
		"say The discount is rounded once for each item, so the total is a cent short.")
	r.awaitEnd(fixer)
	prompt(fixer, "Fix it, and try it on a fresh database", update(`"sessionUpdate":"tool_call","toolCallId":"edit","title":"Edit checkout/total.go",`+
		`"status":"completed","content":[{"type":"diff","path":"checkout/total.go",`+
		`"oldText":"return sum(round(discount(items)))","newText":"return round(sum(discount(items)))"}]`)+
		update(`"sessionUpdate":"usage_update","used":31200,"size":200000,"cost":{"amount":0.14,"currency":"USD"}`)+
		"say It now rounds once, on the sum. The test database still has the old totals.; ask dropdb shop_test && make migrate test")
	r.submit(fixer, "Add a test for orders of one item", "Write the commit message")

	const width, height = 120, 28
	term := open(t, r.Command("watch", "-s", "fix-checkout"), width, height, "HOME="+userHome)
	term.see(`y approve`, `2 waiting`, `lint +failed`, `answer\? +2 +[1-9]`, `~/shop`, `context 31k`, `!`+userHome)
	if *picture != "" {
		if err := os.WriteFile(*picture, []byte(term.svg(width, height)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// svg draws the emulator's cells. Each run of text is fitted to its cells, whatever the reader's font.
func (term *terminal) svg(width, height int) string {
	const cellWidth, cellHeight, margin = 8, 18, 14
	const paper, ink, dim, lines = "#16181d", "#dcdfe4", "#8b929e", "#474d58"
	palette := map[ansi.BasicColor]string{ansi.Red: "#f07178", ansi.Green: "#98c379", ansi.Yellow: "#e5c07b", ansi.Blue: "#61afef", ansi.Cyan: "#56b6c2"}
	term.mu.Lock()
	defer term.mu.Unlock()
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="13.3">
<title>runtime-host watch: five sessions, one of which waits for an approval</title>
<rect width="100%%" height="100%%" rx="8" fill="%s"/>
`, width*cellWidth+2*margin, height*cellHeight+2*margin, paper)
	rect := func(x, y, w, h int, fill string) {
		fmt.Fprintf(&out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`, x, y, w, h, fill)
	}
	kind := func(c *uv.Cell) string {
		if c.Content > "~" || c.Content == " " {
			return c.Content
		}
		return "ASCII"
	}
	for y := range height {
		for x, count := 0, 0; x < width; x += count {
			first, text := term.emulator.CellAt(x, y), ""
			for count = 0; x+count < width; count++ {
				next := term.emulator.CellAt(x+count, y)
				if !next.Style.Equal(&first.Style) || kind(next) != kind(first) {
					break
				}
				text += next.Content
			}
			left, top, attrs, weight := margin+x*cellWidth, margin+y*cellHeight, first.Style.Attrs, ""
			basic, _ := first.Style.Fg.(ansi.BasicColor)
			fill := cmp.Or(palette[basic], ink)
			if attrs&uv.AttrFaint != 0 {
				fill = dim
			}
			if attrs&uv.AttrBold != 0 {
				weight = ` font-weight="bold"`
			}
			if attrs&uv.AttrReverse != 0 {
				rect(left, top, count*cellWidth, cellHeight, fill)
				fill = paper
			}
			switch first.Content {
			case " ":
			case "─":
				rect(left, top+cellHeight/2-1, count*cellWidth, 1, lines)
			case "│":
				rect(left+cellWidth/2, top, 1, cellHeight, lines)
			default:
				fmt.Fprintf(&out, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`, left, top+13, count*cellWidth, fill, weight, html.EscapeString(text))
			}
		}
		out.WriteString("\n")
	}
	return out.String() + "</svg>\n"
}
