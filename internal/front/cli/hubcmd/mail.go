package hubcmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/protocol"
)

func mailSendCommand(a *app.App) *cobra.Command {
	var in protocol.MailSendInput
	cmd := &cobra.Command{
		Use:   "send TO TEXT",
		Short: "Send a mail to an agent or a job",
		Long: `Send a mail to an agent, or to 'job:' and a job's id, which its coordinator
reads. A card in the reader's queue wakes it. TEXT of - is read from stdin.`,
		Example: `  runtime-host mail send reviewer 'please look at the diff' --as me
  git diff | runtime-host mail send job:release - --subject 'what changed' --as me`,
		Args:              app.Arguments("TO", "TEXT"),
		ValidArgsFunction: target.CompleteSessions(a),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if in.Body, err = hubText(a, args[1], in.Subject); err != nil {
			return err
		}
		return withHubAs(a, cmd, func(ctx context.Context, h *hubClient) error {
			// The reader comes first, so that a mistake in its name makes no session.
			if job, ok := strings.CutPrefix(args[0], protocol.JobMailbox); ok {
				in.To, err = h.jobID(ctx, job)
				in.To = protocol.JobMailbox + in.To
			} else {
				in.To, err = h.agentID(ctx, args[0])
			}
			if err != nil {
				return err
			}
			if in.From, err = h.ensureSelf(ctx); err != nil {
				return err
			}
			sent, err := h.SendMail(ctx, in)
			if err != nil {
				return err
			}
			return a.PrintResult(sent, "%s", sent.MailID)
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "send as this `AGENT`, made as an external session if it is new")
	idFlag(cmd, &in.MailID)
	cmd.Flags().StringVar(&in.Subject, "subject", "", "the mail's subject `LINE`")
	return cmd
}
