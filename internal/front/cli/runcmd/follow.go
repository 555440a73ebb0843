package runcmd

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/ask"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/console"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/health"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/turnview"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// follower watches a message through its queue and its turn, for run and wait.
// With neither a message nor a turn to watch, it watches until no work is due.
type follower struct {
	*app.App
	client       *client.Client
	src          source.Source // the client, or the files for work that is over
	subscription *client.Subscription
	now          protocol.Snapshot
	view         *turnview.View
	attendant    ask.Attendant

	messageID, turnID string
	entryID           string // of a message that was found in the queue
	showOutput        bool
	withdrawing       atomic.Bool
	// These two are for a whole session.
	oneOfMany     bool // its outcome is not the command's
	endsAtFailure bool // a queue that a failure has paused is not waited for

	console    *console.Console // with -t
	onTerminal bool             // the program has the screen
	heldBack   []protocol.Event

	// seen is false until the subscription has caught up with a new message.
	seen          bool
	toldTime      bool // when the message starts has been said
	obstacle      obstacle
	obstacleSince time.Time
	announceAt    time.Time
	announced     []protocol.WaitReason
	writeErr      error
}

func follow(ctx context.Context, a *app.App, c *client.Client, sessionID string) (*follower, error) {
	subscription, err := c.Subscribe(ctx, sessionID, nil)
	if err != nil {
		return nil, err
	}
	view := turnview.New(a)
	return &follower{App: a, client: c, src: source.Host{Client: c}, subscription: subscription, now: subscription.Snapshot(), view: view,
		attendant: ask.Attendant{App: a, Client: c, View: view}}, nil
}

func (f *follower) wholeSession() bool { return f.messageID == "" && f.turnID == "" }

func (f *follower) nothingIsDue() bool {
	halted := f.now.Queue.PausedBy == protocol.PausedByFailure && source.RunningTurn(f.now.Turn) == nil
	return f.endsAtFailure && halted || !source.HasDueWork(f.now)
}

// arrival is a subscription's next event, or its end.
type arrival struct {
	event protocol.Event
	more  bool // others are at hand
	err   error
}

// untilDone returns the outcome as an exit code.
func (f *follower) untilDone(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { f.attendant.Leave(f.now.Session) }() // a late request outlasts the turn
	defer health.NoteWait(f.App, health.Target{SessionID: f.now.Session.SessionID})()
	arrivals := f.receive(ctx)
	for behind := false; ; {
		if f.wholeSession() && f.nothingIsDue() {
			return f.sessionOutcome(ctx)
		}
		f.noteObstacle(ctx)
		if !behind { // or the question may have been answered already
			if err := f.attendToQuestions(ctx); err != nil {
				return f.explainLoss(err)
			}
			if due := f.logDue(); !due.IsZero() && time.Now().After(due) {
				f.view.ShowHeldLog()
			}
		}
		select {
		case <-f.nextWake():
		case <-ctx.Done():
			return ctx.Err()
		case next := <-arrivals:
			if behind = next.more; next.err != nil {
				return f.explainLoss(next.err)
			}
			f.now.Apply(next.event)
			if done, err := f.observe(ctx, next.event); done {
				return err
			}
		}
	}
}

// attendToQuestions asks what run's own turn asks and, once that is on, what is open from between turns. It announces the rest.
func (f *follower) attendToQuestions(ctx context.Context) error {
	now := f.now
	if f.showOutput {
		if f.attendant.TurnID, f.attendant.AsksLate = f.turnID, true; f.turnID == "" {
			now.LateInteractions = nil
		}
	}
	if f.withdrawing.Load() {
		return nil
	}
	return f.attendant.Attend(ctx, now)
}

// logDue is when to show the agent's log. An agent that waits for a person is not silent.
func (f *follower) logDue() time.Time {
	if len(f.now.Interactions) > 0 || f.attendant.Prompting() {
		return time.Time{}
	}
	return f.view.HeldLogDue()
}

// nextWake is nil if nothing is due without an event.
func (f *follower) nextWake() <-chan time.Time {
	at := f.logDue()
	if at.IsZero() || !f.announceAt.IsZero() && f.announceAt.Before(at) {
		at = f.announceAt
	}
	switch {
	case f.attendant.Prompting():
		return time.After(ask.PollInterval)
	case at.IsZero():
		return nil
	}
	return time.After(time.Until(at))
}

func (f *follower) receive(ctx context.Context) <-chan arrival {
	arrivals := make(chan arrival)
	go func() {
		for event, err := range f.subscription.Events(ctx) {
			select {
			case arrivals <- arrival{event, f.subscription.Buffered() > 0, err}:
			case <-ctx.Done():
			}
		}
	}()
	return arrivals
}

func (f *follower) observe(ctx context.Context, event protocol.Event) (done bool, err error) {
	switch b := event.Body.(type) {
	case *protocol.MessageQueued:
		f.seen = f.seen || b.MessageID == f.messageID
	case *protocol.TurnAdmitted:
		if b.UserMessageID == f.messageID {
			f.seen, f.turnID = true, b.TurnID
		}
	case *protocol.SteeringMessage:
		if b.MessageID == f.messageID {
			f.turnID = b.TurnID
		}
	case *protocol.QueueEdited:
		if entry, _, found := lookup.Queued(f.now.Queue, f.messageID); found && entry.EntryID == b.EntryID {
			f.view.Inform("another client edited the message; it is now: %s", format.Content(b.Content))
		}
	case *protocol.QueueRetracted:
		if lookup.WasRetracted(b, f.messageID, f.entryID) {
			return true, f.retracted(b)
		}
	}
	if f.attendant.Observe(event) && !f.withdrawing.Load() {
		f.view.Warn("the question was settled elsewhere")
	}
	if f.turnID == "" || f.now.Turn == nil || f.now.Turn.TurnID != f.turnID {
		return false, nil
	}
	if f.showOutput {
		show := f.view.Show
		if f.console != nil {
			show = f.showOnTerminal
		} else if f.JSON {
			show = func(event protocol.Event) error { return f.PrintJSON(event) }
		}
		// A full disk is no reason to stop the work; a reader that has left is.
		if err := show(event); errors.Is(err, syscall.EPIPE) {
			return true, err
		} else if f.writeErr == nil {
			f.writeErr = err
		}
	}
	if _, ended := event.Body.(*protocol.TurnEnded); !ended {
		return false, nil
	}
	if f.writeErr != nil {
		return true, fmt.Errorf("%w; the turn is %s, and this shows its output: %s", f.writeErr, format.TurnState(*f.now.Turn), f.inSession("logs", turntext.ShortID(f.turnID)))
	}
	return true, f.outcome(ctx, f.now.Turn)
}

// inSession spells a command for the followed session.
func (f *follower) inSession(words ...string) string {
	return f.CommandLine(append(words, "-s", format.SessionLabel(f.now.Session))...)
}
