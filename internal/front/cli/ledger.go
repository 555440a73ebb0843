package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

func init() {
	registerGroup(taskLookBack, "ledger", "Read, check and repair the files, with or without a host", `  runtime-host ledger list
  runtime-host ledger transcript build
  runtime-host ledger report -o report.html`)
}

// reading is a command's pass over a root's files.
type reading struct {
	*app
	root     *ledger.Root
	out      *bufio.Writer // it remembers its first error, for flush to return
	progress *readProgress
	onScreen bool
}

// read runs a command on the root's files. What it has printed goes out before its error.
func (a *app) read(run func(*reading) error) error {
	path, err := a.rootDir()
	if err != nil {
		return err
	}
	root, err := ledger.Open(path)
	if err != nil {
		return err
	}
	r := &reading{app: a, root: root, progress: newReadProgress(a.stderr, a.stdout), onScreen: isTerminal(a.stdout)}
	r.out = bufio.NewWriterSize(r.progress, 64<<10)
	root.OnRead = r.progress.advance
	err = run(r)
	if damage, ok := errors.AsType[*storage.Damage](err); ok {
		err = fmt.Errorf("the ledger is damaged at %w; '%s' shows what a repair would lose", damage, a.commandLine("ledger", "repair"))
	}
	if flushErr := r.flush(); err == nil {
		err = flushErr
	}
	return err
}

func (r *reading) flush() error {
	r.progress.erase()
	return r.out.Flush()
}

// line prints one safe line.
func (r *reading) line(format string, args ...any) error {
	_, _ = r.out.WriteString(termtext.Line(fmt.Sprintf(format, args...)))
	return r.out.WriteByte('\n')
}

// jsonLine prints JSON as it is, but for the few characters that JSON allows and a screen obeys.
func (r *reading) jsonLine(data []byte) error {
	r.jsonPart(data)
	return r.out.WriteByte('\n')
}

func (r *reading) jsonPart(data []byte) {
	if r.onScreen {
		_, _ = r.out.WriteString(termtext.Line(string(bytes.ReplaceAll(data, []byte("\x7f"), []byte(`\u007f`)))))
	} else {
		_, _ = r.out.Write(data)
	}
}

// noteTorn says why a ledger may look one line short. Beside a live host that line is merely being written.
func (r *reading) noteTorn(log ledger.Log, end ledger.End) {
	if end.Torn > 0 && !r.root.Live {
		_ = r.flush()
		r.notef("%s", tornRemark(log, end))
	}
}

func tornRemark(log ledger.Log, end ledger.End) string {
	return fmt.Sprintf("%s:%d: a torn last line of %s, never acknowledged; the next host saves it aside",
		log.File(end.Position), end.Line(), counted(end.Torn, "byte"))
}

// logChoice is the log that a command line names, if any.
type logChoice struct {
	session string
	hub     bool
}

// argument takes SESSION, after the other arguments or as -s like the commands that talk to a host.
func (c *logChoice) argument(a *app, cmd *cobra.Command, before ...string) {
	cmd.Flags().StringVarP(&c.session, "session", "s", "", "the `SESSION`, in place of the argument")
	_ = cmd.RegisterFlagCompletionFunc("session", a.completeSessions)
	cmd.ValidArgsFunction = a.completeSessions
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := arguments(append(before, "[SESSION]")...)(cmd, args); err != nil {
			return err
		}
		named := cmd.Flags().Changed("session")
		if args = args[len(before):]; len(args) > 0 {
			if named {
				return usagef("the session is named twice, by -s and as %q; keep one", args[0])
			}
			c.session, named = args[0], true
		}
		switch {
		case named && c.session == "":
			return usagef("SESSION is empty; give a name or an id")
		case named && c.hub:
			return usagef("--hub and the session %q are different logs; keep one", c.session)
		}
		return nil
	}
}

func (c *logChoice) hubFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.hub, "hub", false, "the hub's log of mail, channels and tasks, in place of a session")
}

// logs returns the chosen log, or all of them, and expects to read them whole.
func (r *reading) logs(c logChoice) ([]ledger.Log, error) {
	logs, err := r.chosenLogs(c)
	r.progress.expect(logs)
	return logs, err
}

func (r *reading) chosenLogs(c logChoice) ([]ledger.Log, error) {
	switch {
	case c.hub:
		if hub, ok := r.root.Hub(); ok {
			return []ledger.Log{hub}, nil
		}
		return nil, errors.New("the hub has no log yet: no mail, channel or task has been recorded in this root")
	case c.session == "":
		return r.root.Logs()
	}
	if protocol.IsUUID(c.session) {
		// A whole id needs no look at the other sessions.
		if id := strings.ToLower(c.session); r.root.Has(id) {
			return []ledger.Log{r.root.Session(id)}, nil
		}
	}
	logs, err := r.root.Sessions()
	if err != nil {
		return nil, err
	}
	sessions := make([]protocol.Session, len(logs))
	for i, log := range logs {
		sessions[i] = log.Session
	}
	session, err := r.pickSession(sessions, c.session)
	if err != nil {
		return nil, err
	}
	return []ledger.Log{r.root.Session(session.SessionID)}, nil
}

// readLog runs a command on one log, by default that of the directory's session.
func (a *app) readLog(c logChoice, run func(*reading, ledger.Log) (ledger.End, error)) error {
	if c == (logChoice{}) {
		files, err := a.openFiles()
		if err != nil {
			return err
		}
		session, err := a.chosenSession(context.Background(), files)
		if err != nil {
			return usagef("SESSION is missing, and %v", err)
		}
		c.session = session.SessionID
	}
	return a.read(func(r *reading) error {
		logs, err := r.logs(c)
		if err != nil {
			return err
		}
		end, err := run(r, logs[0])
		r.noteTorn(logs[0], end)
		return err
	})
}
