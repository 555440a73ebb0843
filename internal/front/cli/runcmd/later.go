package runcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/when"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// conditions are --at, --in and --after: what a message waits for beyond its place in the queue.
type conditions struct {
	notBefore time.Time
	after     string
}

func (w *conditions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flagval.Future(cmd, &w.notBefore, "at", "start no sooner than this `TIME`, such as 17:30, 'tomorrow 9:00' or '2027-01-05 09:00'")
	flags.Var(flagval.Func(func(s string) error {
		length, err := when.Length(s)
		if _, notMoment := when.Future(s, time.Now()); err != nil && notMoment == nil {
			return fmt.Errorf("%w; a moment goes with --at", err)
		}
		w.notBefore = time.Now().Add(length).UTC().Truncate(time.Millisecond)
		return err
	}), "in", "start no sooner than this `TIME` from now, such as 2h or '90 min'")
	flags.Var(flagval.NonEmpty(&w.after), "after", "start only if the message `ID` completes, and else be retracted; 'last' is the session's latest")
	_ = cmd.RegisterFlagCompletionFunc("in", cobra.NoFileCompletions)
	_ = cmd.RegisterFlagCompletionFunc("after", cobra.FixedCompletions([]string{"last"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("at") && flags.Changed("in") {
			return app.Usagef("--at and --in both say when to start; give one")
		}
		return nil
	}
}

func (w *conditions) given() bool { return !w.notBefore.IsZero() || w.after != "" }

func (w *conditions) checkHost(ctx context.Context, a *app.App, c *client.Client) error {
	if !w.given() {
		return nil
	}
	return connect.RequireFeature(ctx, a, c, protocol.FeatureScheduling, "--at, --in and --after")
}

// checkNewSession refuses to make a session for a message that is to follow another.
func (w *conditions) checkNewSession(name string) error {
	if w.after == "" {
		return nil
	}
	return lookup.NotFound("there is no session %s yet, so no message for --after to follow; name its session with -s, or leave --after out", name)
}

// addTo puts the conditions on a message for the session of a snapshot.
func (w *conditions) addTo(ctx context.Context, a *app.App, c *client.Client, now protocol.Snapshot, message *protocol.SubmitInput) (err error) {
	message.NotBefore = w.notBefore
	switch host := (source.Host{Client: c}); {
	case w.after == "":
	case strings.EqualFold(w.after, "last"):
		if message.OnlyAfter, err = lookup.LastMessage(ctx, host, now); err == nil && message.OnlyAfter == "" {
			err = fmt.Errorf("%s has had no message for --after last to follow; leave --after out", format.SessionLabel(now.Session))
		}
	default:
		if message.OnlyAfter, err = lookup.Message(ctx, a, host, message.SessionID, w.after); errors.Is(err, protocol.ErrNotFound) {
			err = fmt.Errorf("--after follows a message of the same session, and %w", err)
		}
	}
	return err
}

// submit sends a message. "last" and "in 2h" mean something else each time, so with an id that the
// session knows, the host sees another request. That is the repeat which --id is for, and no conflict.
func (w *conditions) submit(ctx context.Context, c *client.Client, message protocol.SubmitInput) (result protocol.SubmitResult, repeated bool, err error) {
	result, err = c.Submit(ctx, message)
	if !w.given() || !errors.Is(err, protocol.ErrOperationConflict) {
		return result, false, err
	}
	switch known, _ := c.QueryMessage(ctx, message.SessionID, message.MessageID); known.State {
	case "", protocol.MessageStateAbsent:
		return result, false, err
	case protocol.MessageStateAdmitted:
		return protocol.SubmitResult{Disposition: protocol.DispositionTurnStarted, TurnID: known.TurnID}, true, nil
	}
	return protocol.SubmitResult{Disposition: protocol.DispositionFollowup}, true, nil
}

// noteStart says how the conditions were understood.
func (s *submission) noteStart(message protocol.SubmitInput) {
	var parts []string
	if !message.NotBefore.IsZero() {
		parts = append(parts, "at "+format.Ahead(message.NotBefore))
	}
	if s.conditions.after != "" {
		parts = append(parts, "once "+turntext.ShortID(message.OnlyAfter)+" has completed")
	}
	if parts != nil && !s.quiet {
		s.Notef("it starts %s", strings.Join(parts, ", and only "))
	}
}
