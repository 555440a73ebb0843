// Package flagval has the kinds of flag value that cobra lacks.
package flagval

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/host/config"
)

// Set implements pflag.Value.
func (f Func) Set(s string) error { return f(s) }

// String implements pflag.Value.
func (Func) String() string { return "" }

// Type implements pflag.Value.
func (Func) Type() string { return "value" }

// Func is a flag whose value goes to a function.
type Func func(string) error

// NonEmpty refuses an empty value. That is mostly a script's unset variable,
// and the default in its place could be the wrong session, root or machine.
func NonEmpty(value *string) Func {
	return func(s string) error {
		if *value = s; s == "" {
			return errors.New("it is empty; give a value, or leave the flag out")
		}
		return nil
	}
}

// Millis sets *ms to a time in milliseconds, and leaves it nil if the flag isn't given.
func Millis(cmd *cobra.Command, ms **int64, name, usage string) {
	cmd.Flags().Var(Func(func(s string) error {
		d, err := config.ParseDuration(s)
		if *ms = new(d.Milliseconds()); d%time.Millisecond != 0 {
			**ms++ // zero often means never, so a short time must not become it
		}
		return err
	}), name, usage)
}

// All is the count that "all" stands for.
const All = math.MaxInt32

// Last gives a command -n: a count, or "all". The default is the count as it is.
func Last(cmd *cobra.Command, count *int, usage string) {
	cmd.Flags().VarP(Func(func(s string) error {
		n, err := strconv.ParseUint(s, 10, 64)
		if strings.EqualFold(s, "all") || errors.Is(err, strconv.ErrRange) {
			n, err = All, nil
		}
		if *count = int(min(n, All)); err != nil {
			return errors.New("give 0 or more, or all")
		}
		return nil
	}), "last", "n", fmt.Sprintf("%s, or all (default %d)", usage, *count))
}

// Choice takes one of the values of a protocol type, in any letter case.
func Choice[T interface {
	~string
	Values() []T
}](cmd *cobra.Command, choice *T, name, usage string) {
	var names []string
	for _, value := range (*choice).Values() {
		names = append(names, string(value))
	}
	cmd.Flags().Var(Func(func(s string) error {
		if *choice = T(strings.ToLower(s)); !slices.Contains(names, string(*choice)) {
			return fmt.Errorf("choose one of %s", strings.Join(names, ", "))
		}
		return nil
	}), name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// Directory gives a command -C.
func Directory(cmd *cobra.Command, dir *string, usage string) {
	cmd.Flags().VarP(NonEmpty(dir), "cwd", "C", usage)
	_ = cmd.MarkFlagDirname("cwd")
}
