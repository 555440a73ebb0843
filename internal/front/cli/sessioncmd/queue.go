package sessioncmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/compose"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func queueListCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [SESSION]",
		Aliases: []string{"ls"},
		Short:   "List the messages that wait, in order",
		Example: "  runtime-host queue list -s build",
		RunE: func(cmd *cobra.Command, _ []string) error {
			src, snapshot, err := target.Open(cmd.Context(), a)
			if err != nil {
				return err
			}
			defer src.Close()
			queue := snapshot.Queue
			if queue.PausedBy != "" {
				a.Notef("%s", a.PauseNotice(snapshot.Session, queue))
			}
			switch {
			case a.JSON:
				return app.PrintJSONLines(a, slices.Concat(queue.Steering, queue.Followup))
			case queue.Len() == 0:
				a.Notef("nothing is queued in %s", format.SessionLabel(snapshot.Session))
				return nil
			}
			return a.PrintTable(queueTable(queue))
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	return cmd
}

// queueTable has a column for conditions only if some entry has one.
func queueTable(queue protocol.Queue) *termtext.Table {
	conditional := slices.ContainsFunc(queue.Followup, func(e protocol.Entry) bool { return e.Deferred || e.OnlyAfter != "" })
	row := func(id, place, starts, message string) []string {
		if conditional {
			return []string{id, place, starts, message}
		}
		return []string{id, place, message}
	}
	table := termtext.NewTable(row("ID", "PLACE", "STARTS", "MESSAGE")...)
	for _, entry := range queue.Steering {
		table.Row(row(turntext.ShortID(entry.MessageID), "steering", "", format.Entry(entry))...)
	}
	for i, entry := range queue.Followup {
		table.Row(row(turntext.ShortID(entry.MessageID), fmt.Sprint(i+1), turntext.Condition(entry), format.Entry(entry))...)
	}
	if table.KeepWhole(0); conditional {
		table.KeepWhole(2)
	}
	return table
}

func queueEditCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit ID TEXT",
		Short:   "Replace the text of a message that waits",
		Long:    "Replace the text of a message that waits. A TEXT of - is read from stdin.",
		Example: "  runtime-host queue edit 3f9a 'make test'",
		Args:    app.Arguments("ID", "TEXT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := a.ReadText(args[1])
			if err != nil {
				return err
			}
			return target.ChangeQueue(cmd.Context(), a, func(ctx context.Context, c *client.Client, snapshot protocol.Snapshot) error {
				entries, err := pickEntries(a, snapshot, args[:1])
				if err != nil {
					return err
				}
				entry := entries[0]
				content, err := compose.Content(snapshot.Session.Backend.Kind, text)
				if err != nil {
					return err
				}
				if snapshot.Session.Backend.Kind == protocol.BackendShell {
					content = compose.WithPreamble(compose.PreambleOf(entry.Content), content)
				}
				content.Attachments, content.Quotes = entry.Content.Attachments, entry.Content.Quotes
				compose.WarnOfCallersPaths(a, snapshot.Session.Backend, text, nil, true) // an entry may have a terminal, and does not say
				result, err := c.EditEntry(ctx, protocol.QueueEditInput{
					SessionID: snapshot.Session.SessionID, EntryID: entry.EntryID, Content: content})
				if err != nil {
					return err
				}
				return a.PrintResult(result, "edited %s, which was: %s", turntext.ShortID(entry.MessageID), format.Entry(entry))
			})
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	return cmd
}

func queueReorderCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reorder ID...",
		Short:   "Move messages to the front, in the order given",
		Long:    "Move messages to the front, in the order given. The others keep their order.",
		Example: "  runtime-host queue reorder 3f9a 07c2",
		Args:    app.Arguments("ID..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			return target.ChangeQueue(cmd.Context(), a, func(ctx context.Context, c *client.Client, snapshot protocol.Snapshot) error {
				snapshot.Queue.Steering = nil // it has no place in the order
				front, err := pickEntries(a, snapshot, args)
				if err != nil {
					return err
				}
				order := lookup.EntryIDs(front)
				for _, entry := range snapshot.Queue.Followup {
					if !slices.Contains(order[:len(front)], entry.EntryID) {
						order = append(order, entry.EntryID)
					}
				}
				result, err := c.ReorderEntries(ctx, protocol.QueueReorderInput{
					SessionID: snapshot.Session.SessionID, EntryIDs: order})
				if err != nil {
					return err
				}
				if starts := turntext.Condition(front[0]); starts != "" {
					return a.PrintResult(result, "first is %s, which still starts %s: %s", turntext.ShortID(front[0].MessageID), starts, format.Entry(front[0]))
				}
				return a.PrintResult(result, "next is %s: %s", turntext.ShortID(front[0].MessageID), format.Entry(front[0]))
			})
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	return cmd
}

func queueRetractCommand(a *app.App) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "retract ID... | --all",
		Short: "Take messages out of the queue",
		Example: `  runtime-host queue retract 3f9a
  runtime-host queue retract --all -s build`,
		Args: func(_ *cobra.Command, args []string) error {
			if all == (len(args) > 0) {
				return app.Usagef("give either the ids of messages or --all")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return target.ChangeQueue(cmd.Context(), a, func(ctx context.Context, c *client.Client, snapshot protocol.Snapshot) error {
				entries, err := pickEntries(a, snapshot, args)
				if err != nil {
					return err
				}
				result, err := c.RetractEntries(ctx, protocol.QueueRetractInput{
					SessionID: snapshot.Session.SessionID, EntryIDs: lookup.EntryIDs(entries)})
				switch {
				case err != nil:
					return err
				case a.JSON:
					return a.PrintJSON(result)
				case len(result.Retracted) == 0:
					a.Notef("nothing is queued in %s", format.SessionLabel(snapshot.Session))
				}
				for _, entry := range comingAfter(snapshot.Queue, result.Retracted) {
					a.Notef("%s goes too, since it was to run after %s: %s", turntext.ShortID(entry.MessageID), turntext.ShortID(entry.OnlyAfter), format.Entry(entry))
				}
				return a.PrintRetracted(result)
			})
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "retract every message that waits")
	return cmd
}

// comingAfter lists the other entries that can never run without those that are gone.
func comingAfter(queue protocol.Queue, gone []protocol.Entry) (lost []protocol.Entry) {
	after, isGone := map[string][]protocol.Entry{}, map[string]bool{}
	for _, entry := range gone {
		isGone[entry.MessageID] = true
	}
	for _, entry := range queue.Followup {
		if entry.OnlyAfter != "" && !isGone[entry.MessageID] {
			after[entry.OnlyAfter] = append(after[entry.OnlyAfter], entry)
		}
	}
	lost = slices.Clone(gone)
	for i := 0; i < len(lost); i++ {
		lost = append(lost, after[lost[i].MessageID]...)
	}
	return lost[len(gone):]
}

func pickEntries(a *app.App, snapshot protocol.Snapshot, refs []string) ([]protocol.Entry, error) {
	waiting := slices.Concat(snapshot.Queue.Steering, snapshot.Queue.Followup)
	var entries []protocol.Entry
	seen := map[string]bool{}
	for _, ref := range refs {
		entry, err := lookup.Entry(waiting, ref)
		if errors.Is(err, protocol.ErrNotFound) {
			err = fmt.Errorf("%w; '%s' shows what still waits", err, a.CommandLine("queue", "list", "-s", format.SessionLabel(snapshot.Session)))
		}
		if err != nil {
			return nil, err
		}
		if !seen[entry.EntryID] {
			entries, seen[entry.EntryID] = append(entries, entry), true
		}
	}
	return entries, nil
}
