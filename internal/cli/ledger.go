package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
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
	out      *bufio.Writer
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
		err = fmt.Errorf("the ledger is damaged at %w; nothing from there on can be trusted. See what a repair would lose with 'runtime-host ledger repair'", damage)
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
	r.out.WriteString(termtext.Line(fmt.Sprintf(format, args...)))
	return r.out.WriteByte('\n')
}

// jsonLine prints JSON as it is, but for the few characters that JSON allows and a screen obeys.
func (r *reading) jsonLine(data []byte) error {
	r.jsonPart(data)
	return r.out.WriteByte('\n')
}

func (r *reading) jsonPart(data []byte) {
	if r.onScreen {
		r.out.WriteString(termtext.Line(string(bytes.ReplaceAll(data, []byte("\x7f"), []byte(`\u007f`)))))
	} else {
		r.out.Write(data)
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

// argument takes SESSION, which is optional for commands that can read every log.
func (c *logChoice) argument(cmd *cobra.Command, required bool) {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case c.hub && len(args) > 0:
			return usagef("--hub and the session %q are different logs; keep one", args[0])
		case len(args) == 1 && args[0] == "":
			return usagef("SESSION is empty; give a name or an id")
		case len(args) == 1:
			c.session = args[0]
		case len(args) == 0 && required && !c.hub:
			return usagef("SESSION is missing; 'runtime-host ledger list' lists them")
		}
		return arguments("[SESSION]")(cmd, args)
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
	logs, err := r.root.Sessions()
	if err != nil {
		return nil, err
	}
	var found []ledger.Log
	for _, log := range logs {
		if log.Session.Name == c.session {
			return []ledger.Log{log}, nil
		}
		if len(c.session) >= 4 && strings.HasPrefix(log.Session.SessionID, strings.ToLower(c.session)) {
			found = append(found, log)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("there is no one session %q; 'runtime-host ledger list' lists them", c.session)
	}
	return found, nil
}

// readLog runs a command on one log.
func (a *app) readLog(c logChoice, run func(*reading, ledger.Log) (ledger.End, error)) error {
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
