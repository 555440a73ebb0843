package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	register(taskTogether, "mail check", mailCheckCommand)
	register(taskTogether, "mail ack", mailAckCommand)
}

func mailCheckCommand(a *app) *cobra.Command {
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
		return a.withHubAs(cmd, func(ctx context.Context, h *hubLink) (err error) {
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
				err = a.printMail(mail)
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
	a.hubFlags(cmd)
	a.asFlag(cmd, "read this `AGENT`'s mail; with --wait, a new one is made as an external session")
	cmd.Flags().BoolVar(&peek, "peek", false, "leave the mail unacknowledged")
	millisFlag(cmd, &waitMs, "wait", "if there is no mail, wait up to this `TIME` for some")
	return cmd
}

func (a *app) printMail(mail protocol.MailCheckResult) error {
	if a.json {
		return a.printJSON(mail)
	}
	for _, m := range mail.Messages {
		heading := []string{fmt.Sprintf("mail %s from %s, %s", shortID(m.MailID), cmp.Or(m.FromName, shortID(m.From)), ago(m.At))}
		if job, ok := strings.CutPrefix(m.Mailbox, protocol.JobMailbox); ok {
			heading = append(heading, "job: "+shortID(job))
		}
		if m.ChannelID != "" {
			heading = append(heading, "channel: "+shortID(m.ChannelID))
		}
		if m.TaskID != "" {
			heading = append(heading, fmt.Sprintf("task: %s, %s", shortID(m.TaskID), cmp.Or(string(m.Outcome), "for you to do and report")))
		}
		if m.Subject != "" {
			heading = append(heading, "subject: "+m.Subject)
		}
		if err := a.printQuoted(m.Body, heading...); err != nil {
			return err
		}
	}
	if len(mail.Messages) == 0 {
		a.notef("no mail")
	} else if rest := mail.Unread - len(mail.Messages); rest > 0 {
		a.notef("%s behind these; check again once these are acknowledged", counted(rest, "more mail"))
	}
	return nil
}

func mailAckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ack MAIL...",
		Short:   "Acknowledge mail that you have peeked at",
		Long:    "Take mails out of your mailboxes. One that is no longer there is passed over.",
		Example: "  runtime-host mail ack 3fa9c2d1 --as me",
		Args:    arguments("MAIL..."),
	}
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		return a.withHubAs(cmd, func(ctx context.Context, h *hubLink) error {
			self, err := h.self(ctx)
			if err != nil {
				return err
			}
			before, err := h.CheckMail(ctx, protocol.MailCheckInput{Agent: self})
			if err != nil {
				return err
			}
			for i, ref := range ids {
				switch mail, err := pick(before.Messages, func(m protocol.Mail) string { return m.MailID }, "mail", ref); {
				case err == nil:
					ids[i] = mail.MailID
				case !errors.Is(err, protocol.ErrNotFound):
					return err
				case before.Unread == len(before.Messages):
					a.notef("%q is not among your unacknowledged mail", ref)
				}
			}
			if err := h.AckMail(ctx, self, ids...); err != nil || !a.json {
				return err
			}
			return a.printJSON(protocol.Empty{})
		})
	}
	a.hubFlags(cmd)
	a.asFlag(cmd, "the `AGENT` whose mail it is")
	return cmd
}
