package runcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/agentlist"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/compose"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// findOrCreate returns the session as it stands, without its queue's entries. One that exists costs one round trip.
func (s *submission) findOrCreate(ctx context.Context, c *client.Client) (protocol.Snapshot, error) {
	name := cmp.Or(s.Session, s.worktreeSession(ctx, c), target.DirectoryName(s.dir, s.agent.Name))
	snapshot, err := source.Host{Client: c}.Snapshot(ctx, lookup.ExactQuery(name))
	session := snapshot.Session
	// Anything shorter than an id in a table is a new name, whatever id it happens to begin.
	if errors.Is(err, protocol.ErrNotFound) && len(name) >= len(turntext.ShortID(uuid.Nil.String())) && strings.Trim(name, "0123456789abcdefABCDEF-") == "" {
		if session, err = lookup.SessionOnHost(ctx, s.App, c, name); err == nil {
			snapshot, err = source.Host{Client: c}.Snapshot(ctx, lookup.ExactQuery(session.SessionID)) // a list leaves out the metadata
			session = snapshot.Session
		}
	}
	isNew := errors.Is(err, protocol.ErrNotFound) && !protocol.IsUUID(name)
	if isNew {
		session, err = s.create(ctx, c, name)
	}
	if err == nil {
		err = s.check(session)
	}
	if err == nil {
		s.enterWorktree(session, isNew)
	}
	snapshot.Session = session
	return snapshot, err
}

func (s *submission) create(ctx context.Context, c *client.Client, name string) (protocol.Session, error) {
	if err := s.conditions.checkNewSession(name); err != nil {
		return protocol.Session{}, err
	}
	// Each caller sees its own result, so one's failure must not hold up the next.
	in := protocol.SessionCreateInput{Name: name, Cwd: s.dir, OnFailure: protocol.OnFailureContinue, Worktree: s.worktree.Options()}
	attachFrom := in.Cwd
	if in.Worktree != nil {
		attachFrom, in.Env = "a new worktree", s.sessionEnvironment() // git and the setup need the caller's
	}
	if s.agentName == "" {
		if s.needsAgent() {
			return protocol.Session{}, errNeedsAgent()
		}
		if len(s.attach) > 0 {
			return protocol.Session{}, errAttachToShell()
		}
		for !utf8.ValidString(in.Cwd) {
			in.Cwd = filepath.Dir(in.Cwd) // and each message goes the rest of the way
		}
		if err := s.settings.Create(s.App, c, &in); err != nil {
			return protocol.Session{}, err
		}
		return c.EnsureSession(ctx, in)
	}
	if err := app.RequireUTF8(in.Cwd); err != nil {
		return protocol.Session{}, err
	}
	in.Backend = &protocol.Backend{Kind: protocol.BackendACP, Command: s.agent.Command}
	in.HubTools = s.hubTools
	if err := s.settings.Create(s.App, c, &in); err != nil {
		return protocol.Session{}, err
	}
	if err := s.readAttachments(attachFrom); err != nil {
		return protocol.Session{}, err
	}
	// Mail and 'session revive' start the agent with no message's environment.
	in.Env = s.sessionEnvironment()
	return c.EnsureSession(ctx, in)
}

func (s *submission) sessionEnvironment() protocol.Env {
	env := agentlist.WithVariables(compose.CallerEnv(s.App), s.agent)
	for _, name := range compose.BinaryValues(env) {
		delete(env, name) // the message says so
	}
	return env
}

// check refuses a session that can't do what the flags ask.
func (s *submission) check(session protocol.Session) error {
	label, backend := format.SessionLabel(session), session.Backend
	var problem string
	switch {
	case session.State == protocol.StateAborted:
		problem = "was killed"
	case backend.Kind == protocol.BackendExternal:
		return fmt.Errorf("%s is external and runs nothing; 'runtime-host mail send' reaches it", label)
	case s.agentName != "" && (backend.Kind != protocol.BackendACP || !slices.Equal(backend.Command, s.agent.Command)):
		problem = fmt.Sprintf("has the backend '%s', which is not the agent %s", format.Backend(backend), s.agent.Name)
	case backend.Kind != protocol.BackendACP && s.needsAgent():
		return errNeedsAgent()
	case s.hubTools && !session.HubTools:
		problem = "was created without --hub-tools"
	case s.worktreeMismatch(session) != "":
		problem = s.worktreeMismatch(session)
	case backend.Kind != protocol.BackendShell && s.cwd != "" && !s.isHere(session) && s.worktree.Options() == nil:
		problem = "works in " + session.Cwd + ", and only a shell can be sent elsewhere"
	case backend.Kind == protocol.BackendShell && len(s.attach) > 0:
		return errAttachToShell()
	default:
		return nil
	}
	return fmt.Errorf("the session %s %s; name another with -s, or delete this one and its history: %s",
		label, problem, s.CommandLine("session", "remove", label))
}

func (s *submission) isHere(session protocol.Session) bool {
	if s.SSH != "" || session.Cwd == s.dir {
		return s.dir == "" || session.Cwd == s.dir
	}
	ours, _ := os.Stat(s.dir)
	theirs, _ := os.Stat(session.Cwd)
	return os.SameFile(ours, theirs)
}
