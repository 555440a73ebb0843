package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/rootauth"
)

// app is what all commands share: the standard streams and the common flags.
type app struct {
	stdin, stdout, stderr *os.File

	rootFlag string // --root; see rootDir
	json     bool   // --json; see jsonFlag
	ssh      string // --ssh; see sshFlag
	session  string // -s; see sessionFlag
	// wantsAgent makes a directory's agent its default session, ahead of its shell.
	wantsAgent bool
	started    bool // the command line was accepted
}

// rootDir is the absolute path of the root on this machine. It touches nothing.
func (a *app) rootDir() (string, error) { return rootauth.Resolve(a.rootFlag) }

// jsonFlag gives a command --json.
func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON, for scripts")
}

// sshFlag gives a command --ssh. Every command that talks to a host has it.
func (a *app) sshFlag(cmd *cobra.Command) {
	cmd.Flags().Var(filled(&a.ssh), "ssh", "use the host on the machine `HOST`, through ssh")
}

// printJSON prints a value as one line.
func (a *app) printJSON(value any) error {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, termtext.JSON(strings.TrimSuffix(line.String(), "\n")))
	return err
}

// printJSONLines prints a list as JSON, an item a line.
func printJSONLines[T any](a *app, items []T) error {
	for _, item := range items {
		if err := a.printJSON(item); err != nil {
			return err
		}
	}
	return nil
}

// printf prints one line of a result, made safe for a terminal.
func (a *app) printf(format string, args ...any) error {
	_, err := fmt.Fprintln(a.stdout, termtext.Line(fmt.Sprintf(format, args...)))
	return err
}

// printResult prints value with --json, and else one line for people.
func (a *app) printResult(value any, format string, args ...any) error {
	if a.json {
		return a.printJSON(value)
	}
	return a.printf(format, args...)
}

// printTable prints a table, cut to the screen's width if stdout is one.
func (a *app) printTable(table *termtext.Table) error {
	if width, _, err := term.GetSize(int(a.stdout.Fd())); err == nil {
		table.MaxWidth = width
	}
	return table.Print(a.stdout)
}

// notef prints a remark that is no part of the result, on stderr.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintf(a.stderr, "runtime-host: %s\n", termtext.Line(fmt.Sprintf(format, args...)))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
