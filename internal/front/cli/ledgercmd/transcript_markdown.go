package ledgercmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// markdownBlockBytes is the size at which a code block ends and the next begins.
// A block is held in memory, since its fence must be longer than any inside it.
const markdownBlockBytes = 1 << 20

// markdownTranscript puts recorded text in code blocks, an agent's answers too:
// there it can't become a link, an image that is fetched, or HTML.
type markdownTranscript struct {
	*rootReader
	turns  int
	output strings.Builder
	late   lateness
}

func newMarkdownTranscript(r *rootReader, log ledger.Log) *markdownTranscript {
	t := &markdownTranscript{rootReader: r}
	fmt.Fprintf(t.out, "# Transcript of %s\n\nSession %s", codeSpan(log.Label()), codeSpan(log.Session.SessionID))
	if kind := log.Session.Backend.Kind; kind != "" {
		fmt.Fprintf(t.out, ", with the backend %s", codeSpan(string(kind)))
	}
	_, _ = t.out.WriteString(".\n")
	return t
}

func (t *markdownTranscript) print(p ledger.Passage) {
	if !forPeople(p) {
		return
	}
	if p.Kind != ledger.Said || beginsAnswer(p) {
		t.endOutput()
	}
	if t.late.begins(p) {
		_, _ = t.out.WriteString("\n### After the turn\n")
	}
	switch p.Kind {
	case ledger.Asked:
		t.turns++
		fmt.Fprintf(t.out, "\n## Turn %d%s\n\n%s, %s\n\n**Message**", t.turns, ifInherited(p, " (inherited)"), codeSpan(p.TurnID), p.At.UTC().Format(time.DateTime+" MST"))
		if p.From != nil {
			fmt.Fprintf(t.out, ", for mail from %s", codeSpan(p.From.Name))
		}
		_ = t.out.WriteByte('\n')
		t.block(termtext.Text(ledger.MessageText(p.Content)))
	case ledger.Steered:
		_, _ = t.out.WriteString("\n**Steering**\n")
		t.block(termtext.Text(ledger.MessageText(p.Content)))
	case ledger.Said:
		t.output.WriteString(p.Text)
		if size := t.output.Len(); size >= 2*markdownBlockBytes || size >= markdownBlockBytes && strings.HasSuffix(p.Text, "\n") {
			t.endOutput()
		}
	case ledger.Dropped:
		fmt.Fprintf(t.out, "\n*%s of output were not kept.*\n", format.Size(p.DroppedBytes))
	case ledger.Remarked:
		fmt.Fprintf(t.out, "\n**Host** %s\n", codeSpan(p.Text))
	case ledger.Whole:
		t.item(p.Item)
	case ledger.Ended:
		t.outcome(p)
	}
}

func (t *markdownTranscript) item(item protocol.Item) {
	w, _ := ledger.WordsOf(item)
	fmt.Fprintf(t.out, "\n**%s**", strings.ToUpper(w.Kind[:1])+w.Kind[1:])
	if w.Title != "" {
		fmt.Fprintf(t.out, " %s", codeSpan(w.Title))
	}
	if w.State != "" {
		fmt.Fprintf(t.out, ": %s", codeSpan(w.State))
	}
	_ = t.out.WriteByte('\n')
	if w.Details != "" {
		t.block(termtext.Text(w.Details))
	}
	if item.Cut {
		fmt.Fprintf(t.out, "\n*(%s)*\n", cutRemark)
	}
	if w.Output != "" {
		t.block(termtext.Drawn(w.Output))
	}
}

func (t *markdownTranscript) outcome(p ledger.Passage) {
	if p.Foreseen {
		fmt.Fprintf(t.out, "\n**Outcome:** %s\n", codeSpan(outcomeOf(p)))
		return
	}
	fmt.Fprintf(t.out, "\n**Outcome:** %s\n", codeSpan(format.TurnState(p.Turn)+spentRemark(p.Turn)+changesRemark(p.Turn)))
	if p.Turn.Message != "" {
		t.block(termtext.Text(p.Turn.Message))
	}
}

func (t *markdownTranscript) endOutput() {
	if t.output.Len() > 0 {
		_, _ = t.out.WriteString("\n**Output**\n")
		t.block(termtext.Drawn(t.output.String()))
		t.output.Reset()
	}
}

func (t *markdownTranscript) block(text string) {
	fence := termtext.BackticksBeyond(text, 3)
	fmt.Fprintf(t.out, "\n%stext\n%s\n%s\n", fence, strings.TrimSuffix(text, "\n"), fence)
}

func codeSpan(text string) string {
	text = termtext.Line(text)
	if strings.Trim(text, "` ") != text {
		text = " " + text + " " // Markdown takes one space off each end
	}
	ticks := termtext.BackticksBeyond(text, 1)
	return ticks + text + ticks
}
