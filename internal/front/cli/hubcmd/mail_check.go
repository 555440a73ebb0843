package hubcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func mailCheckCommand(a *app.App) *cobra.Command {
	var peek bool
	var waitMs *int64
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Print your mail, and then acknowledge it",
		Long: `Print the oldest 50 mails that you haven't acknowledged, those of your jobs
included. Once they are printed they are acknowledged, and don't come again.
Finding none is no failure, also after --wait.`,
		Example: `  runtime-host mail check   # inside a turn
  runtime-host mail check --as me --wait 10m --json`,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withHubAs(a, cmd, func(ctx context.Context, h *hubClient) (err error) {
			var in protocol.MailCheckInput
			self := h.self
			if waitMs != nil {
				in.WaitMs, self = *waitMs, h.ensureSelf // nobody can write to a name that doesn't exist
			}
			if in.Agent, err = self(ctx); err != nil {
				return err
			}
			mail, err := h.CheckMail(ctx, in)
			if err == nil {
				err = printMail(a, mail)
			}
			if err != nil || peek || len(mail.Messages) == 0 {
				return err
			}
			ids := make([]string, len(mail.Messages))
			for i, m := range mail.Messages {
				ids[i] = m.MailID
			}
			if err := h.AckMail(ctx, in.Agent, ids...); err != nil {
				return fmt.Errorf("this mail may come again, since acknowledging it failed: %w", err)
			}
			return nil
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "read this `AGENT`'s mail; with --wait, a new one is made as an external session")
	cmd.Flags().BoolVar(&peek, "peek", false, "leave the mail unacknowledged")
	flagval.Millis(cmd, &waitMs, "wait", "if there is no mail, wait up to this `TIME` for some")
	return cmd
}

func printMail(a *app.App, mail protocol.MailCheckResult) error {
	if a.JSON {
		return a.PrintJSON(mail)
	}
	for _, m := range mail.Messages {
		heading := []string{fmt.Sprintf("mail %s from %s, %s", turntext.ShortID(m.MailID), cmp.Or(m.FromName, turntext.ShortID(m.From)), format.Ago(m.At))}
		if job, ok := strings.CutPrefix(m.Mailbox, protocol.JobMailbox); ok {
			heading = append(heading, "job: "+turntext.ShortID(job))
		}
		if m.ChannelID != "" {
			heading = append(heading, "channel: "+turntext.ShortID(m.ChannelID))
		}
		if m.TaskID != "" {
			state := cmp.Or(string(m.Outcome), "for you to do and report")
			if m.Cancelled {
				state = "cancelled"
			} else if m.Abandoned {
				state = "given up"
			}
			heading = append(heading, fmt.Sprintf("task: %s, %s", turntext.ShortID(m.TaskID), state))
		}
		if m.Subject != "" {
			heading = append(heading, "subject: "+m.Subject)
		}
		if err := printQuoted(a, m.Body, heading...); err != nil {
			return err
		}
	}
	if len(mail.Messages) == 0 {
		a.Notef("no mail")
	} else if rest := mail.Unread - len(mail.Messages); rest > 0 {
		a.Notef("%s behind these; check again once these are acknowledged", termtext.Count(rest, "more mail"))
	}
	return nil
}

func mailAckCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ack MAIL...",
		Short:   "Acknowledge mail that you have peeked at",
		Long:    "Take mails out of your mailboxes. One that is no longer there is passed over.",
		Example: "  runtime-host mail ack 3fa9c2d1 --as me",
		Args:    app.Arguments("MAIL..."),
	}
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		return withHubAs(a, cmd, func(ctx context.Context, h *hubClient) error {
			self, err := h.self(ctx)
			if err != nil {
				return err
			}
			before, err := h.CheckMail(ctx, protocol.MailCheckInput{Agent: self})
			if err != nil {
				return err
			}
			for i, ref := range ids {
				switch mail, err := lookup.ByPrefix(before.Messages, func(m protocol.Mail) string { return m.MailID }, "mail", ref); {
				case err == nil:
					ids[i] = mail.MailID
				case !errors.Is(err, protocol.ErrNotFound):
					return err
				case before.Unread == len(before.Messages):
					a.Notef("%q is not among your unacknowledged mail", ref)
				}
			}
			if err := h.AckMail(ctx, self, ids...); err != nil || !a.JSON {
				return err
			}
			return a.PrintJSON(protocol.Empty{})
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "the `AGENT` whose mail it is")
	return cmd
}
