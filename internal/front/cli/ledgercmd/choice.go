package ledgercmd

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/protocol"
)

// logChoice is the log that a command line names, if any.
type logChoice struct {
	session string
	hub     bool
}

// argument takes SESSION, after the other arguments or as -s like the commands that talk to a host.
func (c *logChoice) argument(a *app.App, cmd *cobra.Command, before ...string) {
	cmd.Flags().StringVarP(&c.session, "session", "s", "", "the `SESSION`, in place of the argument")
	_ = cmd.RegisterFlagCompletionFunc("session", target.CompleteSessions(a))
	cmd.ValidArgsFunction = target.CompleteSessions(a)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := app.Arguments(append(before, "[SESSION]")...)(cmd, args); err != nil {
			return err
		}
		named := cmd.Flags().Changed("session")
		if args = args[len(before):]; len(args) > 0 {
			if named {
				return app.Usagef("the session is named twice, by -s and as %q; keep one", args[0])
			}
			c.session, named = args[0], true
		}
		switch {
		case named && c.session == "":
			return app.Usagef("SESSION is empty; give a name or an id")
		case named && c.hub:
			return app.Usagef("--hub and the session %q are different logs; keep one", c.session)
		}
		return nil
	}
}

func (c *logChoice) hubFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.hub, "hub", false, "the hub's log of mail, channels and tasks, in place of a session")
}

// logs returns the chosen log, or all of them, and expects to read them whole.
func (r *rootReader) logs(c logChoice) ([]ledger.Log, error) {
	logs, err := r.chosenLogs(c)
	r.progress.expect(logs)
	return logs, err
}

func (r *rootReader) chosenLogs(c logChoice) ([]ledger.Log, error) {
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
	session, err := lookup.SessionAmong(r.App, sessions, c.session)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(logs, func(log ledger.Log) bool { return log.Session.SessionID != session.SessionID }), nil
}

// readLog runs a command on one log, by default that of the directory's session.
func readLog(a *app.App, c logChoice, run func(*rootReader, ledger.Log) (ledger.End, error)) error {
	if c == (logChoice{}) {
		files, err := source.OpenFiles(a)
		if err != nil {
			return err
		}
		session, err := target.Session(context.Background(), a, files)
		if err != nil {
			return app.Usagef("SESSION is missing, and %v", err)
		}
		c.session = session.SessionID
	}
	return readRoot(a, func(r *rootReader) error {
		logs, err := r.logs(c)
		if err != nil {
			return err
		}
		end, err := run(r, logs[0])
		r.noteTorn(logs[0], end)
		return err
	})
}
