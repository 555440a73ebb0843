package ledgercmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func ledgerTranscriptCommand(a *app.App) *cobra.Command {
	var choice logChoice
	var markdown bool
	cmd := &cobra.Command{
		Use:   "transcript [SESSION]",
		Short: "Print what a session was given and what it said",
		Example: `  runtime-host ledger transcript build
  runtime-host ledger transcript build --markdown > build.md`,
		RunE: func(*cobra.Command, []string) error {
			if markdown && a.JSON {
				return app.Usagef("--markdown and --json are different forms; keep one")
			}
			return readLog(a, choice, func(r *rootReader, log ledger.Log) (ledger.End, error) {
				var form transcriptForm = &plainTranscript{rootReader: r}
				if a.JSON {
					form = &jsonTranscript{rootReader: r}
				} else if markdown {
					form = newMarkdownTranscript(r, log)
				}
				defer form.endOutput()
				return log.Transcript(func(p ledger.Passage) error {
					if p.Kind != ledger.Said {
						form.endOutput()
					}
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
	return cmd
}

// transcriptForm prints passages as they come, since one turn's output may not fit in memory.
type transcriptForm interface {
	print(ledger.Passage)
	// endOutput ends a stretch of output, if one is open.
	endOutput()
}

// jsonTranscript gives a line to each message, and to each stretch of output between them.
type jsonTranscript struct {
	*rootReader
	open    bool
	dropped int64
}

func (t *jsonTranscript) print(p ledger.Passage) {
	switch p.Kind {
	case ledger.Asked, ledger.Steered:
		_ = t.jsonLine(compactJSON(struct {
			Role      string           `json:"role"`
			TurnID    string           `json:"turnId"`
			MessageID string           `json:"messageId"`
			Content   protocol.Content `json:"content"`
		}{"user", p.TurnID, p.MessageID, p.Content}))
	case ledger.Dropped:
		t.dropped += p.DroppedBytes
	case ledger.Said:
		if !t.open {
			t.jsonPart(fmt.Appendf(nil, `{"role":"assistant","turnId":%s,`, compactJSON(p.TurnID)))
			if t.dropped > 0 {
				fmt.Fprintf(t.out, `"droppedBytes":%d,`, t.dropped)
			}
			_, _ = t.out.WriteString(`"text":"`)
			t.open, t.dropped = true, 0
		}
		quoted := compactJSON(p.Text)
		t.jsonPart(quoted[1 : len(quoted)-1])
	case ledger.Ended:
		t.dropped = 0
	}
}

func (t *jsonTranscript) endOutput() {
	if t.open {
		_, _ = t.out.WriteString("\"}\n")
		t.open = false
	}
}

// plainTranscript indents what was recorded, so that none of it can pass for a heading.
type plainTranscript struct {
	*rootReader
	midLine, begun bool
}

func (t *plainTranscript) print(p ledger.Passage) {
	switch p.Kind {
	case ledger.Asked:
		if t.begun {
			_ = t.out.WriteByte('\n')
		}
		t.begun = true
		_ = t.line("turn %s, %s%s", format.ShortID(p.TurnID), p.At.Local().Format(time.DateTime), mailRemark(p.From))
		t.indent("> ", termtext.Text(ledger.MessageText(p.Content)))
		t.endOutput()
	case ledger.Steered:
		_ = t.line("steered:")
		t.indent("> ", termtext.Text(ledger.MessageText(p.Content)))
		t.endOutput()
	case ledger.Said:
		t.indent("  ", termtext.Plain(p.Text))
	case ledger.Dropped:
		_ = t.line("(%s of output were not kept)", format.Size(p.DroppedBytes))
	case ledger.Ended:
		_ = t.line("%s", outcomeWithReason(p.Turn))
	}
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
	if t.midLine {
		_ = t.out.WriteByte('\n')
		t.midLine = false
	}
}

func mailRemark(from *protocol.Sender) string {
	if from == nil {
		return ""
	}
	return ", for mail from " + from.Name
}
