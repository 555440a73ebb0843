package app

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

// PrintJSON prints a value as one line.
func (a *App) PrintJSON(value any) error {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.Stdout, termtext.JSON(strings.TrimSuffix(line.String(), "\n")))
	return err
}

// PrintJSONLines prints a list as JSON, an item a line.
func PrintJSONLines[T any](a *App, items []T) error {
	for _, item := range items {
		if err := a.PrintJSON(item); err != nil {
			return err
		}
	}
	return nil
}

// Printf prints one line of a result, made safe for a terminal.
func (a *App) Printf(format string, args ...any) error {
	_, err := fmt.Fprintln(a.Stdout, termtext.Line(fmt.Sprintf(format, args...)))
	return err
}

// PrintResult prints value with --json, and else one line for people.
func (a *App) PrintResult(value any, format string, args ...any) error {
	if a.JSON {
		return a.PrintJSON(value)
	}
	return a.Printf(format, args...)
}

// PrintTable prints a table, cut to the screen's width if stdout is one.
func (a *App) PrintTable(table *termtext.Table) error {
	if width, _, err := term.GetSize(int(a.Stdout.Fd())); err == nil {
		table.MaxWidth = width
	}
	return table.Print(a.Stdout)
}

const (
	// NoticeDelay keeps a wait that ends at once from being announced.
	NoticeDelay = 300 * time.Millisecond
	// UnexplainedDelay is how long a host may be merely slow.
	UnexplainedDelay = 5 * time.Second
)

// Notef prints a remark that is no part of the result, on stderr.
func (a *App) Notef(format string, args ...any) {
	fmt.Fprintf(a.Stderr, "runtime-host: %s\n", termtext.Line(fmt.Sprintf(format, args...)))
}

// CommandLine spells a command for the reader to type, aimed at the same host as this one.
func (a *App) CommandLine(words ...string) string {
	line := append([]string{"runtime-host"}, words...)
	if a.RootFlag != "" {
		line = append(line, "--root", a.RootFlag)
	}
	if a.SSH != "" {
		line = append(line, "--ssh", a.SSH)
	}
	return shellwords.Join(line)
}

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Interactive reports whether a person can be asked: on stderr, with the answer on stdin.
func (a *App) Interactive() bool { return IsTerminal(a.Stdin) && IsTerminal(a.Stderr) }
