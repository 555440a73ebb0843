package hubcmd

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func channelReadCommand(a *app.App) *cobra.Command {
	var in protocol.ChannelReadInput
	var follow bool
	cmd := &cobra.Command{
		Use:   "read CHANNEL",
		Short: "Print a channel's posts",
		Long: `Print a channel's posts, oldest first. This acknowledges no mail.
With -f it goes on until the channel is closed or expires.`,
		Example: `  runtime-host channel read design
  runtime-host channel read design --after 12 -f --json`,
		Args: app.Arguments("CHANNEL"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if in.AfterSeq < 0 {
			return app.Usagef("--after is negative; posts are numbered from 1")
		}
		if follow {
			in.WaitMs = time.Hour.Milliseconds()
		}
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) (err error) {
			if in.ChannelID, err = h.channelID(ctx, args[0]); err != nil {
				return err
			}
			return h.printPosts(ctx, in)
		})
	}
	hubFlags(a, cmd)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "wait for further posts")
	cmd.Flags().Int64Var(&in.AfterSeq, "after", 0, "start after the post with this `NUMBER`")
	return cmd
}

// printPosts follows the channel if in has a time to wait.
func (h *hubClient) printPosts(ctx context.Context, in protocol.ChannelReadInput) error {
	label, err := h.labels(ctx)
	if err != nil {
		return err
	}
	for {
		page, err := h.ReadChannel(ctx, in)
		if err != nil {
			return err
		}
		for _, post := range page.Envelopes {
			if err := printPost(h.app, post, label); err != nil {
				return err
			}
			in.AfterSeq = post.Seq
		}
		switch {
		case page.More:
		case page.Channel.State != protocol.ChannelActive:
			h.app.Notef("the channel is %s", channelState(page.Channel))
			return nil
		case in.WaitMs == 0:
			return nil
		}
	}
}

func printPost(a *app.App, post protocol.Envelope, label func(string) string) error {
	if a.JSON {
		return a.PrintJSON(post)
	}
	from := cmp.Or(post.FromName, turntext.ShortID(post.From))
	if post.Audience != nil {
		from += " to " + cmp.Or(joinLabels(post.Audience, label), "nobody")
	}
	return printQuoted(a, post.Text, fmt.Sprintf("post %d from %s, %s", post.Seq, from, format.Ago(post.At)))
}

func channelListCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the channels",
		Example: `  runtime-host channel list
  runtime-host channel list --as reviewer --json`,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			agent, err := h.listFilter(ctx)
			if err != nil {
				return err
			}
			channels, err := h.channels(ctx, agent)
			if err != nil {
				return err
			}
			if a.JSON {
				return app.PrintJSONLines(a, channels)
			}
			label, err := h.labels(ctx)
			if err != nil {
				return err
			}
			table := termtext.NewTable("CHANNEL", "KIND", "STATE", "POSTS", "PARTICIPANTS")
			table.KeepWhole(0)
			for _, c := range channels {
				table.Row(turntext.ShortID(c.ChannelID), string(c.Kind), channelState(c), fmt.Sprint(c.LastSeq), joinLabels(c.Participants, label))
			}
			return a.PrintTable(table)
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "list only those in which this `AGENT` takes part")
	return cmd
}

func channelState(c protocol.Channel) string {
	switch {
	case c.State == protocol.ChannelActive && !c.ExpiresAt.IsZero():
		return "active for " + format.Duration(time.Until(c.ExpiresAt))
	case c.Reason != "":
		return fmt.Sprintf("%s (%s)", c.State, termtext.Excerpt(c.Reason, format.ExcerptWidth))
	}
	return string(c.State)
}
