package cli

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

const day = 24 * time.Hour

// parseSize reads a number of bytes. K, M and G are powers of 1024.
func parseSize(s string) (int64, error) {
	s = strings.ToLower(strings.ReplaceAll(s, " ", ""))
	digits := strings.TrimRight(s, "kmgib")
	shift := slices.Index([]string{"", "k", "m", "g"}, strings.TrimSuffix(strings.TrimSuffix(s[len(digits):], "b"), "i"))
	n, err := strconv.ParseFloat(digits, 64)
	if size := n * math.Pow(1024, float64(shift)); err == nil && shift >= 0 && size >= 0 && size < 1<<53 {
		return int64(size), nil
	}
	return 0, errors.New("write a size such as 500K, 16M or 1G")
}

// parsedFlag is a flag whose value goes to a function.
type parsedFlag func(string) error

func (f parsedFlag) Set(s string) error { return f(s) }
func (parsedFlag) String() string       { return "" }
func (parsedFlag) Type() string         { return "value" }

// filled refuses an empty value. That is mostly a script's unset variable,
// and the default in its place could be the wrong session, root or machine.
func filled(value *string) parsedFlag {
	return func(s string) error {
		if *value = s; s == "" {
			return errors.New("it is empty; give a value, or leave the flag out")
		}
		return nil
	}
}

// millisFlag sets *ms to a time in milliseconds, and leaves it nil if the flag isn't given.
func millisFlag(cmd *cobra.Command, ms **int64, name, usage string) {
	cmd.Flags().Var(parsedFlag(func(s string) error {
		d, err := config.ParseDuration(s)
		if *ms = new(d.Milliseconds()); d%time.Millisecond != 0 {
			**ms++ // zero often means never, so a short time must not become it
		}
		return err
	}), name, usage)
}

// everything is the count that "all" stands for.
const everything = math.MaxInt32

// lastFlag gives a command -n: a count, or "all". The default is the count as it is.
func lastFlag(cmd *cobra.Command, count *int, usage string) {
	cmd.Flags().VarP(parsedFlag(func(s string) error {
		n, err := strconv.ParseUint(s, 10, 64)
		if strings.EqualFold(s, "all") || errors.Is(err, strconv.ErrRange) {
			n, err = everything, nil
		}
		if *count = int(min(n, everything)); err != nil {
			return errors.New("give 0 or more, or all")
		}
		return nil
	}), "last", "n", fmt.Sprintf("%s, or all (default %d)", usage, *count))
}

// choiceFlag takes one of the values of a protocol type, in any letter case.
func choiceFlag[T interface {
	~string
	Values() []T
}](cmd *cobra.Command, choice *T, name, usage string) {
	var names []string
	for _, value := range (*choice).Values() {
		names = append(names, string(value))
	}
	cmd.Flags().Var(parsedFlag(func(s string) error {
		if *choice = T(strings.ToLower(s)); !slices.Contains(names, string(*choice)) {
			return fmt.Errorf("choose one of %s", strings.Join(names, ", "))
		}
		return nil
	}), name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}
