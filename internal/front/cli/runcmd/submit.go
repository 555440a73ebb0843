package runcmd

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/protocol"
)

// submitted is what submit and steer print with --json.
type submitted struct {
	SessionID string `json:"sessionId"`
	MessageID string `json:"messageId"`
	protocol.SubmitResult
}

func submitCommand(a *app.App) *cobra.Command {
	s := &submission{App: a}
	cmd := &cobra.Command{
		Use:   "submit [flags] {TEXT | -- PROGRAM [ARG...]}",
		Short: "Queue a command or a prompt, and return at once",
		Long: `Queue a command or a prompt as 'run' does, but return once it is on disk.
It prints the message's id, which 'wait' and 'logs' take, and 'queue' with the
same -s.

A step that must not run unless the one before it completes needs --after last.
Without that, a failure holds back only what is queued at that moment, and only
in a session made with 'session create'.`,
		Example: `  runtime-host submit 'make test'
  runtime-host submit --after last 'make publish'
  runtime-host submit --at 'tomorrow 9:00' 'make report'
  runtime-host wait "$(runtime-host submit -- go vet ./...)"
  runtime-host submit --agent opencode 'now update the docs'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			c, err := s.open(ctx, args)
			if err != nil {
				return err
			}
			defer c.Close()
			found, err := s.findOrCreate(ctx, c)
			if err != nil {
				return err
			}
			message, err := s.prepare(ctx, c, found, s.permissions)
			if err != nil {
				return err
			}
			message.MessageID = cmp.Or(s.messageID, message.MessageID)
			if err := s.followSetup(ctx, c, &message); err != nil {
				return err
			}
			result, repeated, err := s.conditions.submit(ctx, c, message)
			if err != nil {
				return err
			}
			if repeated {
				a.Notef("%s was submitted before, and stays as it was then", message.MessageID)
				message.NotBefore, message.OnlyAfter = time.Time{}, ""
			} else {
				s.remarkOn(ctx, c, found, message, result)
			}
			return a.PrintResult(struct {
				submitted
				NotBefore time.Time `json:"notBefore,omitzero"`
				OnlyAfter string    `json:"onlyAfter,omitzero"`
			}{submitted{message.SessionID, message.MessageID, result}, message.NotBefore, message.OnlyAfter}, "%s", message.MessageID)
		},
	}
	s.addFlags(cmd, "the session's `ANSWER` to its agent's requests, from now on: ask, allow or deny")
	s.streams.addFlag(cmd, false)
	a.JSONFlag(cmd)
	cmd.Flags().StringVar(&s.messageID, "id", "", "the message's `ID`; submitting it again adds nothing")
	return cmd
}
