package manual

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark/ast"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

var withNode = flag.Bool("node", false, "follow the pages that need Node, and no others")

func TestMain(m *testing.M) {
	acptest.Main()
	os.Exit(m.Run())
}

// pages returns those that a reader follows from top to bottom.
func pages(t *testing.T) (pages []document) {
	guides := hosttest.Must(fs.Glob(os.DirFS(checkout), "docs/guides/*.md"))(t)
	for _, name := range append(guides, "README.md", "docs/getting-started.md", "docs/concepts.md") {
		if name != "docs/guides/machines.md" { // it needs several machines, and has a test of its own
			pages = append(pages, parse(t, name))
		}
	}
	return pages
}

func TestPagesWorkAsPrinted(t *testing.T) {
	for _, page := range pages(t) {
		t.Run(filepath.Base(page.name), func(t *testing.T) {
			if bytes.Contains(page.source, []byte("<!-- test: needs Node -->")) != *withNode {
				t.Skip("`make test-ts` follows the pages that need Node, and `make test` the others")
			}
			t.Parallel()
			installs := bytes.Contains(page.source, []byte("\ngo install "))
			r := &reader{t: t, page: page, shell: startShell(t, !installs), ids: ids{}}
			r.follow()
		})
	}
}

// A command that a sentence or a table only mentions is not run, but it and its flags must exist.
func TestMentionedCommandsExist(t *testing.T) {
	for _, page := range pages(t) {
		walk(page.tree, func(node ast.Node) {
			if node.Kind() != ast.KindCodeSpan {
				return
			}
			line, ok := strings.CutPrefix(page.words(node), "runtime-host ")
			if !ok {
				return
			}
			help, err := exec.Command(hosttest.Binary(t), append(strings.Fields(line), "--help")...).CombinedOutput()
			command, _, _ := strings.Cut(" "+line, " -")
			if err != nil || !strings.Contains(string(help), "Usage:\n  runtime-host"+command) {
				t.Errorf("%s mentions `runtime-host %s`, whose help is: %v\n%s", page.name, line, err, help)
			}
		})
	}
}

// reader does what a page says.
type reader struct {
	t      *testing.T
	page   document
	shell  *shell
	ids    ids
	editor editor
}

var (
	markPattern = regexp.MustCompile(`^<!-- test: (.*) -->\s*$`)
	savePattern = regexp.MustCompile("Save (?:this|it) as `([^`]+)`:$")
	// lookPattern matches commands that change nothing.
	lookPattern = regexp.MustCompile(`^runtime-host (status|logs|turns|doctor|(queue|job|session) list)\b`)
)

func (r *reader) follow() {
	var mark, saveAs string // for the next block
	walk(r.page.tree, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Paragraph:
			if found := savePattern.FindStringSubmatch(r.page.raw(node)); found != nil {
				saveAs = found[1]
			}
		case *ast.HTMLBlock:
			found := markPattern.FindStringSubmatch(r.page.raw(node))
			if found == nil || found[1] == "needs Node" {
				return
			}
			if steps, ok := strings.CutPrefix(found[1], "the agent will "); ok {
				r.shell.tellAgent(steps)
			} else {
				mark = found[1]
			}
		case *ast.CodeBlock:
			r.fail(r.page.line(node), "put this block in a fence")
		case *ast.FencedCodeBlock:
			r.block(node, mark, saveAs)
			mark, saveAs = "", ""
		}
	})
}

func (r *reader) block(block *ast.FencedCodeBlock, mark, saveAs string) {
	text, line, language := r.page.raw(block), r.page.line(block), string(block.Language(r.page.source))
	original, isCopy := strings.CutPrefix(mark, "copy of ")
	cue, onTerminal := strings.CutPrefix(mark, "on a terminal, press q at ")
	switch {
	case strings.HasPrefix(mark, "skip, since "):
	case isCopy:
		if text != string(hosttest.Must(os.ReadFile(filepath.Join(checkout, original)))(r.t)) {
			r.fail(line, "this differs from %s", original)
		}
	case onTerminal:
		if code := r.shell.runOnTerminal(text, cue, "q"); code != 0 {
			r.fail(line, "exit code %d", code)
		}
	case mark == "the editor's settings":
		r.editor = readSettings(r.t, strings.ReplaceAll(text, printedHome, r.shell.home))
	case mark == "sent from the editor, which quits at the first request":
		r.editor.promptAndQuit(r.t, r.shell, strings.TrimSpace(text))
	case mark != "":
		r.fail(line, "the mark %q is unknown; docs/contributing.md lists them", mark)
	case saveAs != "":
		proctest.WriteFile(r.t, filepath.Join(r.shell.dir(), saveAs), text, 0o600)
	case language == "sh":
		for n, command := range strings.Split(strings.TrimSpace(text), "\n") {
			r.step(step{line: line + n, command: command, shown: anyText + "\n"})
		}
	case language == "console" && strings.HasPrefix(text, "$ "):
		for _, s := range consoleSteps(text, line) {
			r.step(s)
		}
	default:
		r.fail(line, "nothing says how to run this block; see docs/contributing.md")
	}
}

// step is a command, and what the page shows below it.
type step struct {
	line           int
	command, shown string
	mayFail        bool // the page shows its exit code next
}

func consoleSteps(text string, first int) (steps []step) {
	for n, line := range slices.Collect(strings.Lines(text)) {
		command, ok := strings.CutPrefix(strings.TrimSpace(line), "$ ")
		if !ok {
			steps[len(steps)-1].shown += line
			continue
		}
		if command == "echo $?" {
			steps[len(steps)-1].mayFail = true
		}
		steps = append(steps, step{line: first + n, command: command})
	}
	return steps
}

// step repeats a command that only looks, since a person types slowly enough for the host to get there first.
func (r *reader) step(s step) {
	shown := strings.ReplaceAll(s.shown, printedHome, r.shell.home)
	for deadline := time.Now().Add(hosttest.Patience); ; time.Sleep(20 * time.Millisecond) {
		output, code := r.shell.run(r.ids.fillIn(s.command))
		if (code == 0 || s.mayFail) && r.ids.match(shown, output) {
			return
		}
		if !lookPattern.MatchString(s.command) || time.Now().After(deadline) {
			r.fail(s.line, "$ %s\nexited with %d and printed:\n%s\nThe page shows:\n%s", s.command, code, output, s.shown)
		}
	}
}

func (r *reader) fail(line int, format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s:%d: %s", r.page.name, line, fmt.Sprintf(format, args...))
}
