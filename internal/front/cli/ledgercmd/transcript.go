package ledgercmd

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func ledgerTranscriptCommand(a *app.App) *cobra.Command {
	var choice logChoice
	var markdown, items bool
	cmd := &cobra.Command{
		Use:   "transcript [SESSION]",
		Short: "Print what a session was given and what it said",
		Long: `Print what a session was given and what it said, with an agent's tool calls,
questions and plans. Turns from before a fork or an import come first, and are
marked as inherited. The default is this directory's session.

--json has only the messages and the answers. --items has every item, as JSON.`,
		Example: `  runtime-host ledger transcript build
  runtime-host ledger transcript build --markdown > build.md
  runtime-host ledger transcript fix --items | jq 'select(.kind == "tool")'`,
		RunE: func(*cobra.Command, []string) error {
			if markdown && a.JSON {
				return app.Usagef("--markdown and --json are different forms; keep one")
			}
			if markdown && items {
				return app.Usagef("--markdown and --items are different forms; keep one")
			}
			return readLog(a, choice, func(r *rootReader, log ledger.Log) (ledger.End, error) {
				var form transcriptForm
				switch {
				case items:
					form = &itemTranscript{openJSON{rootReader: r}}
				case a.JSON:
					form = &jsonTranscript{openJSON: openJSON{rootReader: r}}
				case markdown:
					form = newMarkdownTranscript(r, log)
				default:
					form = &plainTranscript{rootReader: r}
				}
				defer form.endOutput()
				return log.Transcript(func(p ledger.Passage) error {
					form.print(p)
					_, err := r.out.Write(nil) // the writer remembers its first error
					return err
				})
			})
		},
	}
	choice.argument(a, cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print Markdown")
	cmd.Flags().BoolVar(&items, "items", false, "print a line of JSON for each item and each turn's end")
	return cmd
}

// transcriptForm prints passages as they come, since one turn's output may not fit in memory.
type transcriptForm interface {
	print(ledger.Passage)
	// endOutput ends a stretch of output, if one is open.
	endOutput()
}

// plainTranscript indents what was recorded, so that none of it can pass for a heading.
type plainTranscript struct {
	*rootReader
	said           termtext.DrawnStream
	midLine, begun bool
	afterAnswer    bool
	late           lateness
}

func (t *plainTranscript) print(p ledger.Passage) {
	if !forPeople(p) {
		return
	}
	if p.Kind != ledger.Said || beginsAnswer(p) {
		t.endOutput()
	}
	if t.late.begins(p) {
		_ = t.line("after the turn:")
	} else if beginsAnswer(p) && t.afterAnswer {
		_ = t.out.WriteByte('\n')
	}
	t.afterAnswer = p.Kind == ledger.Said
	switch p.Kind {
	case ledger.Asked:
		if t.begun {
			_ = t.out.WriteByte('\n')
		}
		t.begun = true
		_ = t.line("turn %s, %s%s%s", turntext.ShortID(p.TurnID), p.At.Local().Format(time.DateTime), mailRemark(p.From), ifInherited(p, ", inherited"))
		t.block("> ", termtext.Text(ledger.MessageText(p.Content)))
	case ledger.Steered:
		_ = t.line("steered:")
		t.block("> ", termtext.Text(ledger.MessageText(p.Content)))
	case ledger.Said:
		t.indent("  ", t.said.Add(p.Text))
	case ledger.Dropped:
		_ = t.line("(%s of output were not kept)", format.Size(p.DroppedBytes))
	case ledger.Remarked:
		_ = t.line("(%s)", p.Text)
	case ledger.Whole:
		t.item(p.Item)
	case ledger.Ended:
		_ = t.line("%s", outcomeOf(p))
	}
}

func (t *plainTranscript) item(item protocol.Item) {
	w, _ := ledger.WordsOf(item)
	switch w.Kind {
	case "tool", "notice":
		_ = t.line("%s (%s): %s", w.Kind, w.State, w.Title)
	default:
		_ = t.line("%s", strings.TrimSpace(w.Kind+": "+w.Title))
	}
	t.block("| ", termtext.Text(w.Details))
	if item.Cut {
		_ = t.line("(%s)", cutRemark)
	}
	t.block(": ", termtext.Drawn(w.Output))
	if w.Kind == "question" {
		_ = t.line("answer: %s", w.State)
	}
}

func (t *plainTranscript) block(margin, text string) {
	t.indent(margin, text)
	t.endOutput()
}

func (t *plainTranscript) indent(margin, text string) {
	for line := range strings.Lines(text) {
		if !t.midLine {
			_, _ = t.out.WriteString(margin)
		}
		_, _ = t.out.WriteString(line)
		t.midLine = !strings.HasSuffix(line, "\n")
	}
}

func (t *plainTranscript) endOutput() {
	t.indent("  ", t.said.Flush())
	if t.midLine {
		_ = t.out.WriteByte('\n')
		t.midLine = false
	}
}

const cutRemark = "this is too long to show whole; 'ledger show --json' has all of it"

// forPeople leaves out thoughts, and output that its call will show.
func forPeople(p ledger.Passage) bool {
	_, thought := p.Item.Body.(*protocol.ThoughtItem)
	return !thought && p.Kind != ledger.Streamed
}

func beginsAnswer(p ledger.Passage) bool { return p.Begins && p.Stream == protocol.StreamMessage }

// lateness says whether the last passage came after its turn's end.
type lateness bool

func (l *lateness) begins(p ledger.Passage) bool {
	was := *l
	*l = lateness(turntext.IsAfterthought(p.Item))
	return bool(*l && !was)
}

func outcomeOf(p ledger.Passage) string {
	if p.Foreseen {
		return "cut short; the next host ends it as " + format.TurnState(p.Turn)
	}
	return outcomeWithReason(p.Turn)
}

func ifInherited(p ledger.Passage, mark string) string {
	if p.Inherited {
		return mark
	}
	return ""
}

func mailRemark(from *protocol.Sender) string {
	if from == nil {
		return ""
	}
	return ", for mail from " + from.Name
}
