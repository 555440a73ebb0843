package ledgercmd

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/rootauth"
)

func ledgerRepairCommand(a *app.App) *cobra.Command {
	var choice logChoice
	var yes bool
	cmd := &cobra.Command{
		Use:   "repair [SESSION]",
		Short: "Cut damaged ledgers back to their last good line",
		Long: `Cut damaged ledgers back to their last good line, so that they work again.

It shows what would be lost and asks first. What it takes out is kept under
repairs/ in the root. No host may be running: the exit code is then 3.`,
		Example: `  runtime-host ledger repair
  runtime-host ledger repair build --yes`,
		RunE: func(*cobra.Command, []string) error {
			return readRoot(a, func(r *rootReader) error { return r.repair(choice, yes) })
		},
	}
	choice.argument(a, cmd)
	choice.hubFlag(cmd)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "repair without asking")
	return cmd
}

func (r *rootReader) repair(choice logChoice, yes bool) error {
	lock, err := rootauth.Hold(r.root.Path)
	if errors.Is(err, rootauth.ErrOwned) {
		return app.WithExit(app.ExitOwned, fmt.Errorf("a host or another repair owns the root, and nothing was changed; end the host with '%s', then repair", r.CommandLine("shutdown")))
	} else if err != nil {
		return err
	}
	defer lock.Close()

	var plans []*ledger.Repair
	var unreadable error
	err = r.surveys(choice, func(s *ledger.Survey) {
		if s.Sound() {
			return
		}
		plan, err := ledger.PlanRepair(s)
		if err != nil {
			unreadable = errors.Join(unreadable, fmt.Errorf("%s can't be read, which no cut would mend: %w", s.Label(), err))
			return
		}
		plans = append(plans, plan)
		r.printPlan(plan)
	})
	switch {
	case err != nil:
		return err
	case len(plans) == 0 && unreadable == nil:
		return r.line("nothing to repair")
	case len(plans) > 0 && !yes:
		if err := r.confirmRepair(); err != nil {
			return errors.Join(err, unreadable)
		}
	}
	for _, plan := range plans {
		kept, err := plan.Apply()
		if err != nil {
			return fmt.Errorf("the repair of %s did not finish: %w; nothing is lost, and it can be run again", plan.Label(), err)
		}
		_ = r.line("repaired %s; what was taken out is in %s", plan.Label(), kept)
	}
	return unreadable
}

func (r *rootReader) printPlan(plan *ledger.Repair) {
	say := func(format string, args ...any) { _ = r.line("  "+format, args...) }
	for _, fault := range faultsOf(plan.Survey) {
		_ = r.line("%s", fault.describe(plan.Survey))
		if fault.Kind == "stray" {
			say("a repair moves it out of the folder")
		}
	}
	if plan.Damage() == nil {
		return
	}
	loss := plan.Loss
	if plan.Whole {
		say("no line before the damage is good, so a repair takes out the whole of %s", plan.Folder)
	} else {
		say("a repair keeps %s, up to %s", termtext.Count(int(plan.Events), "event"), plan.LastAt.Local().Format(time.DateTime))
	}
	lost := fmt.Sprintf("it loses %s (%s)", termtext.Count(int(loss.Lines), "line"), format.Size(loss.Bytes))
	if !loss.Until.IsZero() {
		lost += ", up to " + loss.Until.Local().Format(time.DateTime)
	}
	if loss.Turns+loss.Messages > 0 {
		lost += fmt.Sprintf(", with %s and %s:", termtext.Count(loss.Turns, "turn"), termtext.Count(loss.Messages, "message"))
	}
	say("%s", lost)
	for _, content := range loss.Examples {
		say("  %s", format.Content(content))
	}
	if more := loss.Messages - len(loss.Examples); more > 0 {
		say("  and %d more", more)
	}
	if loss.Illegible > 0 {
		say("%s can't be read at all, and may have held a turn or a message too", termtext.Count(loss.Illegible, "line"))
	}
	if plan.IsHub() {
		say("mail, posts and tasks from those lines are forgotten, and so are acknowledgements and reports")
	}
	if plan.KeepsOptions {
		say("it keeps the session's latest name, options and environment")
	}
	if plan.LostName != "" {
		say("it leaves the session without a name, since %q is now another's; 'session update -s %s --name NAME' gives it one", plan.LostName, turntext.ShortID(plan.Session.SessionID))
	}
	if plan.EndsSurvivors {
		say("it ends the session's processes that still run, and drops what they have written with no host")
	}
	if plan.Cancels {
		say("it cancels the admitted turn %s, which may have run already", turntext.ShortID(plan.State.Turn.TurnID))
	}
	if plan.Pauses {
		say("it pauses the queue, whose %s may have run already; look before you resume it", termtext.Count(plan.State.Queue.Len(), "message"))
	}
}

func (r *rootReader) confirmRepair() error {
	if err := r.flush(); err != nil {
		return err
	}
	if !app.IsTerminal(r.Stdin) {
		return errors.New("nothing was changed; to repair as shown, add --yes")
	}
	fmt.Fprint(r.Stderr, "Repair, and keep a copy of what is taken out? [y/N] ")
	answer, _ := bufio.NewReader(r.Stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}
