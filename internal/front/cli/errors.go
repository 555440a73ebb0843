package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// Exit codes. Any error that asks for no other gives exitFailed.
const (
	exitFailed = 1
	exitUsage  = 2
	exitOwned  = 3 // another host owns the root
)

// exitError is an error with an exit code of its own.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// withExit prints err and exits with code.
func withExit(code int, err error) error { return &exitError{code, err} }

// exitStatus exits with code and prints nothing: the command has said it all.
func exitStatus(code int) error { return &exitError{code: code} }

// usagef is a mistake on the command line. Its report points to the help.
func usagef(format string, args ...any) error {
	return withExit(exitUsage, fmt.Errorf(format, args...))
}

// report prints a command's error, which reads "cause; way out", and returns the exit code.
func (a *app) report(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	code := exitFailed
	if exit, ok := errors.AsType[*exitError](err); ok {
		if exit.err == nil {
			return exit.code
		}
		code = exit.code
	} else if !a.started {
		code = exitUsage // cobra refused the flags
	}
	fmt.Fprintf(a.stderr, "runtime-host: %s\n", termtext.Text(explain(err)))
	if code == exitUsage {
		fmt.Fprintf(a.stderr, "See '%s --help'.\n", cmd.CommandPath())
	}
	return code
}

// explain moves a refusal's code behind its message, where it is out of a
// reader's way and a script still finds it.
func explain(err error) string {
	text := err.Error()
	if refusal, ok := errors.AsType[*protocol.Error](err); ok && strings.Contains(text, refusal.Error()) {
		return strings.Replace(text, refusal.Error(), refusal.Message, 1) + " (" + string(refusal.Code) + ")"
	}
	return text
}
