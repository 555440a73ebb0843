package sessioncmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/worktreeflags"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// sessionFork collects the flags of session fork.
type sessionFork struct {
	*app.App
	in       protocol.SessionForkInput
	turn     string
	worktree worktreeflags.Flags
}

func sessionForkCommand(a *app.App) *cobra.Command {
	f := &sessionFork{App: a}
	cmd := &cobra.Command{
		Use:   "fork [SESSION]",
		Short: "Make a session that goes on from another's turn",
		Long: `Make a session with another's options and its conversation through one turn, by
default the last that has ended, and print its id. The source stays as it is.

Both work on the same files, unless the fork gets --worktree. That starts with
the files as they were after the turn, if the source tracks changes.

Not every agent can fork its own conversation at every turn. With --replay, such
an agent starts a new one, and is given the transcript with its first prompt.`,
		Example: `  runtime-host session fork reviewer --name second-try
  runtime-host session fork --turn 3f9a --worktree --replay`,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) },
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	flags := cmd.Flags()
	flags.Var(flagval.NonEmpty(&f.turn), "turn", "the last `TURN` that the fork has (see 'runtime-host turns')")
	flags.Var(flagval.NonEmpty(&f.in.Name), "name", "the fork's `NAME`")
	flags.StringVar(&f.in.SessionID, "id", "", "its `UUID`, so that the command can be repeated safely")
	flags.BoolVar(&f.in.Replay, "replay", false, "give the agent a transcript, if it can't fork by itself")
	flagval.Directory(cmd, &f.in.Cwd, "the `DIR` in which its turns run (default: the source's)")
	f.worktree.Add(cmd)
	return cmd
}

func (f *sessionFork) run(ctx context.Context) (err error) {
	if f.in.Cwd != "" {
		if f.in.Cwd, err = f.Directory(f.in.Cwd); err != nil {
			return err
		}
	}
	if err := app.RequireUTF8(f.in.Name, f.in.Cwd); err != nil {
		return err
	}
	src, err := source.OpenToChange(ctx, f.App)
	if err != nil {
		return err
	}
	defer src.Close()
	if f.WantsAgent = true; f.turn != "" {
		// An inherited turn is in no list, and is looked for in the default session.
		if err := target.ChooseByWork(ctx, f.App, src, f.turn, target.Session); err != nil && !errors.Is(err, protocol.ErrNotFound) {
			return err
		}
	}
	from, err := target.Session(ctx, f.App, src)
	if err != nil {
		return err
	}
	c, err := source.Client(ctx, f.App, src)
	if err != nil {
		return err
	}
	defer c.Close()
	c.Release() // an agent is started for the fork
	if err := cmp.Or(connect.RequireFeature(ctx, f.App, c, protocol.FeatureBranches, "'session fork'"), f.worktree.Check(ctx, f.App, c)); err != nil {
		return err
	}
	if f.turn != "" {
		if f.in.TurnID, err = f.findTurn(ctx, c, from); err != nil {
			return err
		}
	}
	f.in.FromSessionID, f.in.Worktree = from.SessionID, f.worktree.Options()
	fork, err := c.ForkSession(ctx, f.in)
	if errors.Is(err, protocol.ErrOperationConflict) && !f.in.Replay && strings.Contains(err.Error(), "With replay") {
		err = fmt.Errorf("%w; for that, repeat this command with --replay", err)
	}
	if err != nil {
		return err
	}
	if err := presentNew(ctx, f.App, c, fork, &f.worktree); err != nil {
		return err
	}
	f.Notef("forked from %s; to go on: %s", describeFork(fork.ForkedFrom, format.SessionLabel(from), fork.Backend.Kind),
		f.CommandLine("run", "-s", format.SessionLabel(fork), "TEXT"))
	return nil
}

// findTurn finds --turn among a session's own turns, and then among those that it has inherited.
func (f *sessionFork) findTurn(ctx context.Context, c *client.Client, from protocol.Session) (string, error) {
	turn, _, notOwn := lookup.Work(ctx, f.App, source.Host{Client: c}, protocol.Snapshot{Session: from}, f.turn)
	if notOwn == nil {
		return turn.TurnID, nil
	}
	if !errors.Is(notOwn, protocol.ErrNotFound) {
		return "", notOwn
	}
	firstOwn, err := source.FirstTurnID(ctx, source.Host{Client: c}, from.SessionID)
	if err != nil {
		return "", err
	}
	var ids []string
	for in := (protocol.ConversationReadInput{SessionID: from.SessionID, BeforeTurnID: firstOwn, Limit: 200}); ; {
		page, err := client.Do(ctx, c, protocol.OpConversationRead, in)
		if err != nil {
			return "", err
		}
		for _, turn := range page.Turns {
			ids = append(ids, turn.Turn.TurnID)
		}
		if !page.More || len(page.Turns) == 0 {
			break
		}
		in.BeforeTurnID = page.Turns[0].Turn.TurnID
	}
	id, err := lookup.ByPrefix(ids, func(id string) string { return id }, "turn", f.turn)
	if errors.Is(err, protocol.ErrNotFound) {
		err = notOwn
	}
	return id, err
}

func describeFork(from *protocol.ForkedFrom, label string, kind protocol.BackendKind) string {
	text := fmt.Sprintf("%s at turn %s", label, turntext.ShortID(from.TurnID))
	if kind == protocol.BackendACP && from.By == protocol.ForkByTranscript {
		text += ", by transcript"
	}
	return text
}

// forkOrigin says where a session was forked from. It is empty for any other.
func forkOrigin(ctx context.Context, src source.Source, session protocol.Session) string {
	from := session.ForkedFrom
	if from == nil {
		return ""
	}
	label := turntext.ShortID(from.SessionID)
	if snapshot, err := src.Snapshot(ctx, lookup.ExactQuery(from.SessionID)); err == nil {
		label = format.SessionLabel(snapshot.Session)
	} else if errors.Is(err, protocol.ErrNotFound) {
		label += " (removed)"
	}
	return describeFork(from, label, session.Backend.Kind)
}
