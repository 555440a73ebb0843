package hubcmd

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func channelCreateCommand(a *app.App) *cobra.Command {
	var in protocol.ChannelCreateInput
	var ttlMs *int64
	cmd := &cobra.Command{
		Use:   "create KIND AGENT...",
		Short: "Open a channel with other agents",
		Long: `Open a channel between you and the AGENTs, and print its id. KIND is its rule:

  conversation  two, and either posts at any time
  consulting    two: you ask once, the other answers once, and it closes
  discussion    two or more, in turn: you, then the others in the order given`,
		Example: `  runtime-host channel create consulting reviewer --ttl 1h   # inside a turn
  runtime-host channel create discussion ann bob --id design --as me`,
		Args:              app.Arguments("KIND", "AGENT..."),
		ValidArgsFunction: target.CompleteSessions(a),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if in.Kind = protocol.ChannelKind(strings.ToLower(args[0])); !slices.Contains(in.Kind.Values(), in.Kind) {
			return app.Usagef("%q is no KIND; choose conversation, consulting or discussion", args[0])
		}
		if ttlMs != nil {
			in.TTLMs = *ttlMs
		}
		return withHubAs(a, cmd, func(ctx context.Context, h *hubClient) (err error) {
			if in.Participants, err = h.agentIDs(ctx, args[1:]); err != nil {
				return err
			}
			if in.Creator, err = h.ensureSelf(ctx); err != nil {
				return err
			}
			channel, err := h.CreateChannel(ctx, in)
			if err != nil {
				return err
			}
			return a.PrintResult(channel, "%s", channel.ChannelID)
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "create it as this `AGENT`, made as an external session if it is new")
	idFlag(cmd, &in.ChannelID)
	flagval.Millis(cmd, &ttlMs, "ttl", "let it expire after this `TIME` (default: never)")
	return cmd
}

func channelPostCommand(a *app.App) *cobra.Command {
	var in protocol.ChannelPostInput
	var audience []string
	cmd := &cobra.Command{
		Use:   "post CHANNEL TEXT",
		Short: "Post in a channel",
		Long:  "Post in a channel. The others get the post as mail. TEXT of - is read from stdin.",
		Example: `  runtime-host channel post design 'two tables'   # inside a turn
  runtime-host channel post design 'what do you think?' --to ann --as me`,
		Args: app.Arguments("CHANNEL", "TEXT"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if in.Text, err = hubText(a, args[1]); err != nil {
			return err
		}
		return withHubAs(a, cmd, func(ctx context.Context, h *hubClient) error {
			if in.From, err = h.self(ctx); err != nil {
				return err
			}
			if in.Audience, err = h.agentIDs(ctx, slices.DeleteFunc(audience, func(ref string) bool { return ref == "" })); err != nil {
				return err
			}
			if in.ChannelID, err = h.channelID(ctx, args[0]); err != nil {
				return err
			}
			envelope, err := h.PostToChannel(ctx, in)
			if err != nil {
				return err
			}
			return a.PrintResult(envelope, "post %d in %s", envelope.Seq, turntext.ShortID(envelope.ChannelID))
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "post as this `AGENT`")
	idFlag(cmd, &in.EnvelopeID)
	cmd.Flags().StringArrayVar(&audience, "to", nil, "mail it only to this `AGENT`; may be repeated; '' is nobody")
	_ = cmd.RegisterFlagCompletionFunc("to", target.CompleteSessions(a))
	return cmd
}

func channelCloseCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "close CHANNEL [REASON]",
		Short:   "Close a channel, and keep its history",
		Example: "  runtime-host channel close design 'we have decided'",
		Args:    app.Arguments("CHANNEL", "[REASON]"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in := protocol.ChannelCloseInput{Reason: strings.Join(args[1:], "")}
		if err := app.RequireUTF8(in.Reason); err != nil {
			return err
		}
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) (err error) {
			if in.ChannelID, err = h.channelID(ctx, args[0]); err != nil {
				return err
			}
			channel, err := h.CloseChannel(ctx, in)
			if err != nil {
				return err
			}
			return a.PrintResult(channel, "%s is %s", turntext.ShortID(channel.ChannelID), channelState(channel))
		})
	}
	hubFlags(a, cmd)
	return cmd
}
