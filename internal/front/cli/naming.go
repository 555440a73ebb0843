package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// shortestPrefix keeps a mistyped name such as "db" from passing for an id.
const shortestPrefix = 4

// sessionFlag gives a command -s, along with --ssh.
func (a *app) sessionFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(filled(&a.session), "session", "s", "the `SESSION`'s name or id (default: this directory's)")
	_ = cmd.RegisterFlagCompletionFunc("session", a.completeSessions)
	if cmd.Flags().Lookup("ssh") == nil {
		a.sshFlag(cmd)
	}
}

// sessionArgument lets a command whose subject is a session take it as its argument, too.
func (a *app) sessionArgument(cmd *cobra.Command) {
	a.sessionFlag(cmd)
	cmd.ValidArgsFunction = a.completeSessions
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) != 1:
			return arguments("[SESSION]")(cmd, args)
		case a.session != "":
			return usagef("the session is named twice, by -s and as %q; keep one", args[0])
		case args[0] == "":
			return usagef("SESSION is empty; give a name or an id")
		}
		a.session = args[0]
		return nil
	}
}

// completeSessions reads the files, so that a key press never starts a host.
func (a *app) completeSessions(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if src, err := a.openFiles(); err == nil && a.ssh == "" {
		sessions, _ := src.sessions(cmd.Context())
		for _, session := range sessions {
			if name := sessionLabel(session); strings.HasPrefix(name, typed) {
				names = append(names, name+"\t"+termtext.Line(session.Cwd))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// directoryName is the name of a directory's default session: its last part
// for people, and a hash of the whole to tell it from others. Each agent has its own.
func directoryName(dir, agent string) string {
	name := "home" // on another machine, where no directory was given
	if dir != "" {
		base := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._", r) {
				return r
			}
			return '-'
		}, filepath.Base(dir))
		sum := sha256.Sum256([]byte(dir))
		name = fmt.Sprintf("%.32s-%x", cmp.Or(strings.Trim(base, "-"), "dir"), sum[:4])
	}
	if agent != "" {
		name = fmt.Sprintf("%.80s@%s", agent, name)
	}
	return name
}

// directory resolves a directory given on the command line; empty means the
// working one. On another machine it stays as it is, and empty means home.
func (a *app) directory(dir string) (string, error) {
	if a.ssh != "" {
		if dir == "" {
			return "", nil
		}
		if !filepath.IsAbs(dir) {
			return "", usagef("%q is relative, and with --ssh there is no working directory; give an absolute path", dir)
		}
		return filepath.Clean(dir), nil
	}
	// Links are resolved, so that a directory has one session by whatever path it is reached.
	path, err := filepath.Abs(dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		_, err = os.Stat(path + "/.")
	}
	if err != nil {
		return "", fmt.Errorf("the directory %q can't be used: %w; choose one that exists", cmp.Or(dir, "."), err)
	}
	return path, nil
}

// enclosingSession is the id of the session whose turn or agent runs this
// command, if that belongs to the root in use.
func (a *app) enclosingSession() string {
	id := os.Getenv(protocol.EnvSessionID)
	if id == "" || a.ssh != "" {
		return ""
	}
	if a.rootFlag != "" {
		root, _ := a.rootDir()
		chosen, _ := os.Stat(root)
		own, _ := os.Stat(os.Getenv(protocol.EnvRoot))
		if !os.SameFile(chosen, own) {
			return ""
		}
	}
	return id
}

// findSession finds a session by its name, its id, or the start of its id.
func (a *app) findSession(ctx context.Context, c *client.Client, ref string) (protocol.Session, error) {
	return a.lookUp(ctx, hostSource{c}, ref)
}

// lookUp is findSession for any source. It finds damaged sessions too.
func (a *app) lookUp(ctx context.Context, src source, ref string) (protocol.Session, error) {
	if _, live := src.(hostSource); live {
		// A list would cost as much as the root has sessions.
		if snapshot, err := src.snapshot(ctx, exactly(ref)); err == nil {
			return snapshot.Session, nil
		}
	}
	sessions, err := src.sessions(ctx)
	if err != nil {
		return protocol.Session{}, err
	}
	return a.pickSession(sessions, ref)
}

// exactly is the query for a whole name or id. It leaves out the queue, which may be long.
func exactly(ref string) protocol.SessionQueryInput {
	if protocol.IsUUID(ref) {
		return protocol.SessionQueryInput{SessionID: strings.ToLower(ref), OmitQueue: true}
	}
	return protocol.SessionQueryInput{Name: ref, OmitQueue: true}
}

func (a *app) pickSession(sessions []protocol.Session, ref string) (protocol.Session, error) {
	if at := slices.IndexFunc(sessions, func(s protocol.Session) bool { return s.Name == ref }); at >= 0 {
		return sessions[at], nil
	}
	if len(ref) >= shortestPrefix {
		session, err := pick(sessions, func(s protocol.Session) string { return s.SessionID }, "session", ref)
		if !errors.Is(err, protocol.ErrNotFound) {
			return session, err
		}
	}
	wayOut := fmt.Sprintf("'%s' lists them", a.commandLine("session", "list"))
	if at := slices.IndexFunc(sessions, func(s protocol.Session) bool { return strings.EqualFold(s.Name, strings.TrimSpace(ref)) }); at >= 0 {
		wayOut = fmt.Sprintf("did you mean %q?", sessions[at].Name)
	}
	return protocol.Session{}, notFound("there is no session %q; %s", ref, wayOut)
}

// chosenSession is the session that a command means: the one given, else the
// one that it runs in, else the working directory's.
func (a *app) chosenSession(ctx context.Context, src source) (protocol.Session, error) {
	if ref := cmp.Or(a.session, a.enclosingSession()); ref != "" {
		return a.lookUp(ctx, src, ref)
	}
	return a.directorySession(ctx, src)
}

func (a *app) chosenSnapshot(ctx context.Context, src source) (protocol.Snapshot, error) {
	session, err := a.chosenSession(ctx, src)
	if err != nil {
		return protocol.Snapshot{}, err
	}
	return src.snapshot(ctx, protocol.SessionQueryInput{SessionID: session.SessionID})
}

// directorySession is the working directory's shell session or, failing that, its only agent's.
func (a *app) directorySession(ctx context.Context, src source) (protocol.Session, error) {
	sessions, err := a.directorySessions(ctx, src)
	if err != nil {
		return protocol.Session{}, err
	}
	if a.wantsAgent && len(sessions) > 1 {
		sessions = slices.DeleteFunc(sessions, func(s protocol.Session) bool { return s.Backend.Kind != protocol.BackendACP })
	}
	var names []string
	for _, session := range sessions {
		if len(sessions) == 1 || !strings.Contains(session.Name, "@") {
			return session, nil
		}
		names = append(names, session.Name)
	}
	if len(names) > 0 {
		return protocol.Session{}, fmt.Errorf("this directory has a session for each of several agents; choose with -s: %s", strings.Join(names, ", "))
	}
	return protocol.Session{}, notFound("this directory has no session yet; name one with -s ('%s' lists them)", a.commandLine("session", "list"))
}

// directorySessions lists the default sessions of the working directory.
func (a *app) directorySessions(ctx context.Context, src source) ([]protocol.Session, error) {
	dir, err := a.directory("")
	if err != nil {
		return nil, err
	}
	name := directoryName(dir, "")
	sessions, err := src.sessions(ctx)
	return slices.DeleteFunc(sessions, func(s protocol.Session) bool {
		return s.Name != name && !strings.HasSuffix(s.Name, "@"+name)
	}), err
}

// pick finds the item whose id is ref or else, in either letter case, the only one whose id starts so.
func pick[T any](items []T, idOf func(T) string, noun, ref string) (found T, err error) {
	var ids []string
	for _, item := range items {
		switch id := idOf(item); {
		case id == ref:
			return item, nil
		case ref != "" && len(id) >= len(ref) && strings.EqualFold(id[:len(ref)], ref):
			found, ids = item, append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		return found, notFound("there is no %s %q", noun, ref)
	case 1:
		return found, nil
	}
	return found, fmt.Errorf("more than one %s starts with %q, such as %s and %s; give more of the id", noun, ref, ids[0], ids[1])
}

// notFound is an error that matches protocol.ErrNotFound.
func notFound(format string, args ...any) error { return missing(fmt.Sprintf(format, args...)) }

type missing string

func (m missing) Error() string { return string(m) }
func (missing) Unwrap() error   { return protocol.ErrNotFound }

// commandLine spells a command for the reader to type, aimed at the same host as this one.
func (a *app) commandLine(words ...string) string {
	line := append([]string{"runtime-host"}, words...)
	if a.rootFlag != "" {
		line = append(line, "--root", a.rootFlag)
	}
	if a.ssh != "" {
		line = append(line, "--ssh", a.ssh)
	}
	return shellJoin(line)
}
