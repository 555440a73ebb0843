package runcmd

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/worktreeflags"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// worktreeSession names the session that a worktree implies without -s, or is empty. --worktree means a new one each
// time, unless a branch or a message's id says that it is the same. Inside a worktree, its own session goes on.
func (s *submission) worktreeSession(ctx context.Context, c *client.Client) string {
	if s.Session != "" {
		return ""
	}
	if o := s.worktree.Options(); o != nil {
		word := cmp.Or(o.Branch, s.agent.Name, filepath.Base(cmp.Or(s.dir, "home")))
		return target.WorktreeName(word, s.dir+"\x00"+cmp.Or(o.Branch, s.messageID, uuid.NewString()))
	}
	owner, found := target.WorktreeOwner(ctx, source.Host{Client: c}, s.dir)
	same := owner.Backend.Kind == protocol.BackendShell && s.agentName == "" ||
		owner.Backend.Kind == protocol.BackendACP && slices.Equal(owner.Backend.Command, s.agent.Command)
	if !found || !same {
		return ""
	}
	return owner.SessionID
}

// worktreeMismatch completes "the session …" if it is not as the flags of a worktree ask.
func (s *submission) worktreeMismatch(session protocol.Session) string {
	switch o := s.worktree.Options(); {
	case o == nil:
	case session.Worktree == nil:
		return "was created without --worktree"
	case o.Branch != "" && o.Branch != session.Worktree.Branch:
		return "has a worktree on the branch " + session.Worktree.Branch
	}
	return ""
}

// enterWorktree has the message run in the worktree that was asked for: the directory only named its repository.
func (s *submission) enterWorktree(session protocol.Session, isNew bool) {
	if s.worktree.Options() == nil || session.Worktree == nil {
		return
	}
	s.dir, s.cwd, s.newWorktree = session.Cwd, "", isNew
	if s.quiet {
		return
	}
	if worktreeflags.Announce(s.App, session); isNew && s.Session == "" {
		s.Notef("to go on there: %s", s.CommandLine("run", "-s", format.SessionLabel(session), "TEXT"))
	}
}

// awaitSetup waits for the setup of a worktree that this command has made.
func (s *submission) awaitSetup(ctx context.Context, c *client.Client, session protocol.Session) error {
	if !s.newWorktree {
		return nil
	}
	return s.worktree.AwaitSetup(ctx, s.App, c, session, s.quiet)
}

// followSetup is for a command that doesn't wait: it has the host retract a message if the setup fails.
func (s *submission) followSetup(ctx context.Context, c *client.Client, message *protocol.SubmitInput) error {
	if o := s.worktree.Options(); o == nil || o.Setup == "" || message.OnlyAfter != "" || !s.newWorktree && s.messageID == "" {
		return nil // with an id, a repeat must be the same message
	}
	page, err := c.ListEvents(ctx, protocol.SessionEventsInput{SessionID: message.SessionID, AfterSeq: 1, Limit: 1})
	for _, event := range page.Events { // a setup is admitted along with its session
		if b, ok := event.Body.(*protocol.TurnAdmitted); ok && len(b.SourceMessages) > 0 && b.SourceMessages[0].Setup {
			message.OnlyAfter = b.UserMessageID
		}
	}
	return err
}

// noteChanges says what an ended turn did to the files.
func (f *follower) noteChanges(turn protocol.Turn) {
	switch {
	case turn.Changes == nil || f.JSON:
	case turn.Changes.Untracked != "":
		f.view.Warn("the turn's changes are not tracked: %s", turn.Changes.Untracked)
	case turntext.HasChanges(turn):
		f.view.Inform("%s; to see how: %s", turntext.Changed(turn.Changes), f.CommandLine("diff", turntext.ShortID(turn.TurnID)))
	default:
		f.view.Inform("%s", turntext.Changed(turn.Changes))
	}
}
