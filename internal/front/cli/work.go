package cli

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
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

// work is what run and submit share: a message, and the session that it goes to.
type work struct {
	*app
	cwd, agentName string
	mode, model    string
	permissions    protocol.Permissions
	hubTools       bool
	attach         []string
	sessionEnv     bool
	quiet          bool

	text  string
	words []string // the arguments after --, in place of text
	dir   string
	agent knownAgent
}

func (w *work) addFlags(cmd *cobra.Command, permissionsUsage string) {
	w.sessionFlag(cmd)
	flags := cmd.Flags()
	directoryFlag(cmd, &w.cwd, "run in `DIR`, even in a session that has another")
	w.agentFlag(cmd, &w.agentName, "give TEXT to the coding agent `NAME` (see 'runtime-host agents')")
	choiceFlag(cmd, &w.permissions, "permissions", permissionsUsage)
	flags.StringVar(&w.mode, "mode", "", "the agent's `MODE`, from now on (see 'session show')")
	flags.StringVar(&w.model, "model", "", "the agent's `MODEL`, from now on")
	flags.BoolVar(&w.hubTools, "hub-tools", false, "give a new agent tools for mail, channels and tasks")
	flags.StringArrayVar(&w.attach, "attach", nil, "point the agent to a `FILE`; may be repeated")
	_ = cmd.MarkFlagFilename("attach")
	flags.BoolVar(&w.sessionEnv, "session-env", false, "use the session's environment instead of yours")
	flags.BoolVarP(&w.quiet, "quiet", "q", false, "leave out remarks that only inform")

	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch dash := cmd.ArgsLenAtDash(); {
		case len(args) == 0:
			return usagef("there is nothing to run; give 'TEXT', or -- PROGRAM [ARG...]")
		case dash == 0:
			w.words = args
		case len(args) > 1:
			return usagef("TEXT is one argument, and there are %d; put quotes around it, or -- before a program and its arguments", len(args))
		}
		return nil
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd.Flags().NArg() > 0 && strings.HasPrefix(err.Error(), "unknown") {
			return usagef("%v; if it is meant for %s, put -- before that", err, cmd.Flags().Arg(0))
		}
		return err
	})
}

// open checks all that needs no host, then connects.
func (w *work) open(ctx context.Context, args []string) (c *client.Client, err error) {
	if w.words == nil {
		if w.text, err = w.readText(args[0]); err != nil {
			return nil, err
		}
	}
	if w.dir, err = w.directory(w.cwd); err != nil {
		return nil, err
	}
	if w.agentName != "" {
		if w.agent, err = w.findAgent(ctx, w.agentName); err != nil {
			return nil, err
		}
		if err := w.agent.requireInstalled(); err != nil {
			return nil, withExit(exitCannotStart, err)
		}
	} else if w.session == "" && w.needsAgent() {
		return nil, errNeedsAgent()
	}
	if err := requireUTF8(w.session); err != nil {
		return nil, err
	}
	return w.connect(ctx)
}

func (w *work) needsAgent() bool {
	return w.mode != "" || w.model != "" || w.hubTools || w.permissions != ""
}

func errNeedsAgent() error {
	return usagef("--permissions, --mode, --model and --hub-tools are for an agent; add --agent, or name an agent's session with -s")
}

// findOrCreate returns the session, and whether its queue is paused. One that exists costs one round trip.
func (w *work) findOrCreate(ctx context.Context, c *client.Client) (protocol.Session, protocol.PausedBy, error) {
	name := cmp.Or(w.session, directoryName(w.dir, w.agent.Name))
	snapshot, err := hostSource{c}.snapshot(ctx, exactly(name))
	session := snapshot.Session
	// Anything shorter than an id in a table is a new name, whatever id it happens to begin.
	if errors.Is(err, protocol.ErrNotFound) && len(name) >= len(shortID(uuid.Nil.String())) && strings.Trim(name, "0123456789abcdefABCDEF-") == "" {
		session, err = w.findSession(ctx, c, name)
	}
	if errors.Is(err, protocol.ErrNotFound) && !protocol.IsUUID(name) {
		session, err = w.create(ctx, c, name)
	}
	if err == nil {
		err = w.check(session)
	}
	return session, snapshot.Queue.PausedBy, err
}

func (w *work) create(ctx context.Context, c *client.Client, name string) (protocol.Session, error) {
	// Each caller sees its own result, so one's failure must not hold up the next.
	in := protocol.SessionCreateInput{Name: name, Cwd: w.dir, OnFailure: protocol.OnFailureContinue}
	if w.agentName == "" {
		if w.needsAgent() {
			return protocol.Session{}, errNeedsAgent()
		}
		for !utf8.ValidString(in.Cwd) {
			in.Cwd = filepath.Dir(in.Cwd) // and each message goes the rest of the way
		}
		return c.EnsureSession(ctx, in)
	}
	if err := requireUTF8(in.Cwd); err != nil {
		return protocol.Session{}, err
	}
	in.Backend = &protocol.Backend{Kind: protocol.BackendACP, Command: w.agent.Command}
	in.Mode, in.Model, in.HubTools = w.mode, w.model, w.hubTools
	// Mail and 'session revive' start the agent with no message's environment.
	in.Env = withVariables(w.callerEnv(), w.agent)
	for _, name := range binaryValues(in.Env) {
		delete(in.Env, name) // the message says so
	}
	return c.EnsureSession(ctx, in)
}

// check refuses a session that can't do what the flags ask.
func (w *work) check(session protocol.Session) error {
	label, backend := sessionLabel(session), session.Backend
	var problem string
	switch {
	case session.State == protocol.StateAborted:
		problem = "was killed"
	case backend.Kind == protocol.BackendExternal:
		return fmt.Errorf("%s is external and runs nothing; 'runtime-host mail send' reaches it", label)
	case w.agentName != "" && (backend.Kind != protocol.BackendACP || !slices.Equal(backend.Command, w.agent.Command)):
		problem = fmt.Sprintf("has the backend '%s', which is not the agent %s", backendLabel(backend), w.agent.Name)
	case backend.Kind != protocol.BackendACP && w.needsAgent():
		return errNeedsAgent()
	case w.hubTools && !session.HubTools:
		problem = "was created without --hub-tools"
	case backend.Kind != protocol.BackendShell && w.cwd != "" && !w.isHere(session):
		problem = "works in " + session.Cwd + ", and only a shell can be sent elsewhere"
	case backend.Kind == protocol.BackendShell && len(w.attach) > 0:
		return usagef("--attach is for an agent or an exec session; a shell's command names its files itself")
	default:
		return nil
	}
	return fmt.Errorf("the session %s %s; name another with -s, or delete this one and its history: %s",
		label, problem, w.commandLine("session", "remove", label))
}

func (w *work) isHere(session protocol.Session) bool {
	if w.ssh != "" || session.Cwd == w.dir {
		return w.dir == "" || session.Cwd == w.dir
	}
	ours, _ := os.Stat(w.dir)
	theirs, _ := os.Stat(session.Cwd)
	return os.SameFile(ours, theirs)
}

// applyOptions records the agent's options that the flags change.
func (w *work) applyOptions(ctx context.Context, c *client.Client, session protocol.Session, permissions protocol.Permissions) error {
	if cmp.Or(w.mode, session.Mode) == session.Mode && cmp.Or(w.model, session.Model) == session.Model &&
		cmp.Or(permissions, session.Permissions) == session.Permissions {
		return nil
	}
	_, err := c.UpdateSession(ctx, protocol.SessionUpdateInput{SessionID: session.SessionID, Mode: w.mode, Model: w.model, Permissions: permissions})
	return err
}

// message builds the request for a session.
func (w *work) message(session protocol.Session) (in protocol.SubmitInput, err error) {
	in = protocol.SubmitInput{SessionID: session.SessionID, MessageID: uuid.NewString(), Placement: protocol.NextTurn}
	kind, text := session.Backend.Kind, w.text
	if w.words != nil && kind == protocol.BackendShell {
		text = shellJoin(w.words)
	} else if w.words != nil {
		text = strings.Join(w.words, " ")
	}
	if in.Content, err = contentFor(kind, text); err != nil {
		return in, err
	}
	for _, file := range w.attach {
		attachment, err := w.attachment(session, file)
		if err != nil {
			return in, err
		}
		in.Content.Attachments = append(in.Content.Attachments, attachment)
	}
	if !w.sessionEnv {
		in.Env = withVariables(w.callerEnv(), w.agentOf(session))
	}

	var preamble string
	switch {
	case w.isHere(session):
	case kind == protocol.BackendShell && (w.cwd != "" || w.session == "" || !utf8.ValidString(w.dir) && strings.HasPrefix(w.dir, session.Cwd)):
		preamble = "cd " + shellQuote(w.dir) + " || exit; "
		delete(in.Env, "PWD")
	case w.quiet:
	case kind == protocol.BackendShell:
		w.notef("%s runs in its own directory, %s (-C . runs here instead)", sessionLabel(session), session.Cwd)
	default:
		w.notef("%s works in its own directory, %s", sessionLabel(session), session.Cwd)
	}
	if kind == protocol.BackendShell {
		preamble = escapeBinaryValues(in.Env) + preamble
	}
	w.dropBinaryValues(in.Env)
	in.Content = withPreamble(preamble, in.Content)
	return in, nil
}

// agentOf finds a session's agent even without --agent, lest a revive lose the variables of its configuration.
func (w *work) agentOf(session protocol.Session) knownAgent {
	if w.agentName == "" && w.ssh == "" && session.Backend.Kind == protocol.BackendACP {
		agents, _ := w.localAgents() // a mistake in the file is for the commands that need it to report
		agents = slices.DeleteFunc(agents, func(k knownAgent) bool { return !slices.Equal(k.Command, session.Backend.Command) })
		if len(agents) == 1 {
			return agents[0]
		}
	}
	return w.agent
}
