package runcmd

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/agentlist"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/compose"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/settings"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/worktreeflags"
	"github.com/runtimehost/runtime-host/protocol"
)

// submission is what run and submit share: a message, and the session that it goes to.
type submission struct {
	*app.App
	cwd, agentName string
	settings       settings.Settings
	permissions    protocol.Permissions
	hubTools       bool
	attach         []string
	sessionEnv     bool
	chosenEnv      bool // --session-env was given, one way or the other
	quiet          bool
	streams        streamChoice
	terminal       bool
	conditions     conditions
	worktree       worktreeflags.Flags
	messageID      string // submit's --id
	input          callerInput
	timeoutMs      *int64

	text  string
	words []string // the arguments after --, in place of text
	dir   string
	agent agentlist.Agent

	attachments []attachment
	newWorktree bool
}

func (s *submission) addFlags(cmd *cobra.Command, permissionsUsage string) {
	target.Flag(s.App, cmd)
	flags := cmd.Flags()
	flagval.Directory(cmd, &s.cwd, "run in `DIR`, even in a session that has another")
	agentlist.Flag(s.App, cmd, &s.agentName, "give TEXT to the coding agent `NAME` (see 'runtime-host agents')")
	flagval.Choice(cmd, &s.permissions, "permissions", permissionsUsage)
	s.settings.AddFlags(cmd)
	s.worktree.Add(cmd)
	s.conditions.addFlags(cmd)
	flags.BoolVar(&s.hubTools, "hub-tools", false, "give a new agent tools for mail, channels and tasks")
	flags.StringArrayVar(&s.attach, "attach", nil, "give the agent a `FILE`; may be repeated")
	_ = cmd.MarkFlagFilename("attach")
	flags.BoolVar(&s.sessionEnv, "session-env", false, "use the session's environment instead of yours; the default once 'session update' has replaced it")
	flags.BoolVarP(&s.terminal, "terminal", "t", false, "run the command on a terminal, which 'attach' can join")
	s.input.addFlag(cmd)
	flagval.Millis(cmd, &s.timeoutMs, "timeout", "fail the turn once it has run for this `TIME`, in place of the session's --turn-timeout")
	flags.BoolVarP(&s.quiet, "quiet", "q", false, "leave out remarks that only inform")
	s.takeText(cmd)
}

// takeText has a command take TEXT, or a program and its arguments.
func (s *submission) takeText(cmd *cobra.Command) {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		s.chosenEnv = cmd.Flags().Changed("session-env")
		switch dash := cmd.ArgsLenAtDash(); {
		case len(args) == 0:
			return app.Usagef("there is nothing to run; give 'TEXT', or -- PROGRAM [ARG...]")
		case s.terminal && s.agentName != "":
			return errTerminalForAgent()
		case dash == 0:
			s.words = args
		case len(args) > 1:
			return app.Usagef("TEXT is one argument, and there are %d; put quotes around it, or -- before a program and its arguments", len(args))
		}
		return s.checkInputFlags(cmd, args)
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd.Flags().NArg() > 0 && strings.HasPrefix(err.Error(), "unknown") {
			return app.Usagef("%v; if it is meant for %s, put -- before that", err, cmd.Flags().Arg(0))
		}
		return err
	})
}

// open checks all that needs no host, then connects.
func (s *submission) open(ctx context.Context, args []string) (c *client.Client, err error) {
	if s.words == nil {
		if s.text, err = s.ReadText(args[0]); err != nil {
			return nil, err
		}
	}
	if s.dir, err = s.Directory(s.cwd); err != nil {
		return nil, err
	}
	if s.agentName != "" {
		if s.agent, err = agentlist.Find(ctx, s.App, s.agentName); err != nil {
			return nil, err
		}
		if err := s.agent.RequireInstalled(); err != nil {
			return nil, app.WithExit(app.ExitCannotStart, err)
		}
	} else if s.Session == "" && s.needsAgent() {
		return nil, errNeedsAgent()
	}
	if err := app.RequireUTF8(s.Session); err != nil {
		return nil, err
	}
	if err := s.readInput(); err != nil {
		return nil, err
	}
	opts, err := connect.OptionsToWait(s.App)
	if err != nil {
		return nil, err
	}
	if s.permissions != "" || s.settings.ChangesTurns() { // they are for what is queued too
		opts.Hold = client.HoldBriefly
	}
	if c, err = client.Connect(ctx, opts); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.settings.CheckHost(ctx, s.App, c), s.worktree.Check(ctx, s.App, c), s.conditions.checkHost(ctx, s.App, c)); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (s *submission) needsAgent() bool {
	return s.settings.ForAgent() || s.hubTools || s.permissions != ""
}

func errAttachToShell() error {
	return app.Usagef("--attach is for an agent or an exec session; a shell's command names its files itself")
}

func errNeedsAgent() error {
	return app.Usagef("--permissions, --mode, --model, --config, --auth-method, --questions and --hub-tools are for an agent; add --agent, or name an agent's session with -s")
}

// prepare records the options that the flags change and the files to attach, and returns the message.
func (s *submission) prepare(ctx context.Context, c *client.Client, found protocol.Snapshot, permissions protocol.Permissions) (protocol.SubmitInput, error) {
	session := found.Session
	message, err := s.message(session)
	if err == nil {
		err = s.conditions.addTo(ctx, s.App, c, found, &message)
	}
	if err == nil && s.terminal {
		message.Terminal, err = terminalSize(s.App, c, session)
	}
	if err == nil {
		err = s.asCaller(c, session, &message)
	}
	if err == nil {
		err = s.addTimeout(ctx, c, &message)
	}
	if err == nil {
		err = s.readAttachments(session.Cwd)
	}
	if err == nil {
		err = s.addInput(ctx, c, session, &message)
	}
	if update, changes := s.settings.Update(session); err == nil && (changes || cmp.Or(permissions, session.Permissions) != session.Permissions) {
		update.Permissions = permissions
		_, err = c.UpdateSession(ctx, update)
	}
	if err == nil {
		err = s.storeAttachments(ctx, c, &message)
	}
	if err == nil {
		backend := session.Backend
		backend.Steerable = backend.Steerable || s.input.wanted // either way /dev/stdin has something
		compose.WarnOfCallersPaths(s.App, backend, s.text+strings.Join(s.words, " "), message.Env, message.Terminal != nil)
		s.noteInherited(c.Host())
	}
	return message, err
}

// message builds the request for a session.
func (s *submission) message(session protocol.Session) (in protocol.SubmitInput, err error) {
	in = protocol.SubmitInput{SessionID: session.SessionID, MessageID: uuid.NewString(), Placement: protocol.NextTurn}
	kind, text := session.Backend.Kind, s.text
	if s.words != nil && kind == protocol.BackendShell {
		text = shellwords.Join(s.words)
	} else if s.words != nil {
		text = strings.Join(s.words, " ")
	}
	if in.Content, err = compose.Content(kind, text); err != nil {
		return in, err
	}
	in.Env = s.environmentFor(session)

	var preamble string
	switch {
	case s.isHere(session):
	case kind == protocol.BackendShell && (s.cwd != "" || s.Session == "" || !utf8.ValidString(s.dir) && strings.HasPrefix(s.dir, session.Cwd)):
		preamble = "cd " + shellwords.Quote(s.dir) + " || exit; "
		delete(in.Env, "PWD")
	case s.quiet:
	case kind == protocol.BackendShell:
		s.Notef("%s runs in its own directory, %s (-C . runs here instead)", format.SessionLabel(session), session.Cwd)
	default:
		s.Notef("%s works in its own directory, %s", format.SessionLabel(session), session.Cwd)
	}
	if kind == protocol.BackendShell {
		preamble = compose.EscapeBinaryValues(in.Env) + preamble
	}
	compose.DropBinaryValues(s.App, in.Env)
	in.Content = compose.WithPreamble(preamble, in.Content)
	return in, nil
}

// environmentFor is the caller's environment, or nil where the session's own is to be used.
func (s *submission) environmentFor(session protocol.Session) protocol.Env {
	switch pinned := !s.chosenEnv && session.PinEnv; {
	case pinned && session.Backend.Kind != protocol.BackendACP && !s.quiet:
		s.Notef("%s has its own environment, from 'session update' (--session-env=false uses yours)", format.SessionLabel(session))
	case pinned || s.sessionEnv:
	case s.agentName != "":
		return agentlist.WithVariables(compose.CallerEnv(s.App), s.agent)
	default: // lest a revive lose the variables of the agent's configuration
		return agentlist.WithVariables(compose.CallerEnv(s.App), agentlist.OfSession(s.App, session))
	}
	return nil
}
