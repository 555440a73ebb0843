package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	registerGroup(taskSessions, "queue", "List, edit, reorder, retract, pause and resume what waits", `  runtime-host queue list -s build
  runtime-host queue resume -s build`)
	register(taskSessions, "queue list", queueListCommand)
	register(taskSessions, "queue edit", queueEditCommand)
	register(taskSessions, "queue reorder", queueReorderCommand)
	register(taskSessions, "queue retract", queueRetractCommand)
	register(taskSessions, "queue pause", queuePauseCommand)
	register(taskSessions, "queue resume", queueResumeCommand)
}

func queueListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [SESSION]",
		Aliases: []string{"ls"},
		Short:   "List the messages that wait, in order",
		Example: "  runtime-host queue list -s build",
		RunE: func(cmd *cobra.Command, _ []string) error {
			src, snapshot, err := a.lookAtSession(cmd.Context())
			if err != nil {
				return err
			}
			defer src.Close()
			queue := snapshot.Queue
			if queue.PausedBy != "" {
				a.notef("%s", a.pauseNotice(snapshot.Session, queue.PausedBy))
			}
			switch {
			case a.json:
				return printJSONLines(a, slices.Concat(queue.Steering, queue.Followup))
			case queue.Len() == 0:
				a.notef("nothing is queued in %s", sessionLabel(snapshot.Session))
				return nil
			}
			table := termtext.NewTable("ID", "PLACE", "MESSAGE")
			for _, entry := range queue.Steering {
				table.Row(shortID(entry.MessageID), "steering", entryExcerpt(entry))
			}
			for i, entry := range queue.Followup {
				table.Row(shortID(entry.MessageID), fmt.Sprint(i+1), entryExcerpt(entry))
			}
			table.KeepWhole(0)
			return a.printTable(table)
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func entryExcerpt(entry protocol.Entry) string {
	if entry.From != nil {
		return "[mail from " + entry.From.Name + "]"
	}
	return contentExcerpt(entry.Content)
}

func (a *app) pauseNotice(session protocol.Session, by protocol.PausedBy) string {
	why := "by hand"
	if by == protocol.PausedByFailure {
		why = "because a turn failed or was cut short"
	}
	label := sessionLabel(session)
	return fmt.Sprintf("the queue of %s is paused %s; to go on: %s", label, why, a.commandLine("queue", "resume", "-s", label))
}

func queueEditCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit ID TEXT",
		Short:   "Replace the text of a message that waits",
		Long:    "Replace the text of a message that waits. A TEXT of - is read from stdin.",
		Example: "  runtime-host queue edit 3f9a 'make test'",
		Args:    arguments("ID", "TEXT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := a.readText(args[1])
			if err != nil {
				return err
			}
			return a.changeQueue(cmd.Context(), func(ctx context.Context, c *client.Client, snapshot protocol.Snapshot) error {
				entries, err := a.pickEntries(snapshot, args[:1])
				if err != nil {
					return err
				}
				entry := entries[0]
				content, err := contentFor(snapshot.Session.Backend.Kind, text)
				if err != nil {
					return err
				}
				if snapshot.Session.Backend.Kind == protocol.BackendShell {
					content = withPreamble(preambleOf(entry.Content), content)
				}
				content.Attachments, content.Quotes = entry.Content.Attachments, entry.Content.Quotes
				result, err := c.EditEntry(ctx, protocol.QueueEditInput{
					SessionID: snapshot.Session.SessionID, EntryID: entry.EntryID, Content: content})
				if err != nil {
					return err
				}
				return a.printResult(result, "edited %s, which was: %s", shortID(entry.MessageID), entryExcerpt(entry))
			})
		},
	}
	a.sessionFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func queueReorderCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reorder ID...",
		Short:   "Move messages to the front, in the order given",
		Long:    "Move messages to the front, in the order given. The others keep their order.",
		Example: "  runtime-host queue reorder 3f9a 07c2",
		Args:    arguments("ID..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changeQueue(cmd.Context(), func(ctx context.Context, c *client.Client, snapshot protocol.Snapshot) error {
				snapshot.Queue.Steering = nil // it has no place in the order
				front, err := a.pickEntries(snapshot, args)
				if err != nil {
					return err
				}
				order := entryIDs(front)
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
				return a.printResult(result, "next is %s: %s", shortID(front[0].MessageID), entryExcerpt(front[0]))
			})
		},
	}
	a.sessionFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func queueRetractCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "retract ID... | --all",
		Short: "Take messages out of the queue",
		Example: `  runtime-host queue retract 3f9a
  runtime-host queue retract --all -s build`,
		Args: func(_ *cobra.Command, args []string) error {
			if all == (len(args) > 0) {
				return usagef("give either the ids of messages or --all")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changeQueue(cmd.Context(), func(ctx context.Context, c *client.Client, snapshot protocol.Snapshot) error {
				entries, err := a.pickEntries(snapshot, args)
				if err != nil {
					return err
				}
				result, err := c.RetractEntries(ctx, protocol.QueueRetractInput{
					SessionID: snapshot.Session.SessionID, EntryIDs: entryIDs(entries)})
				switch {
				case err != nil:
					return err
				case a.json:
					return a.printJSON(result)
				case len(result.Retracted) == 0:
					a.notef("nothing is queued in %s", sessionLabel(snapshot.Session))
				}
				return a.printRetracted(result.Retracted)
			})
		},
	}
	a.sessionFlag(cmd)
	a.jsonFlag(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "retract every message that waits")
	return cmd
}

func (a *app) printRetracted(entries []protocol.Entry) error {
	for _, entry := range entries {
		if err := a.printf("retracted %s: %s", shortID(entry.MessageID), entryExcerpt(entry)); err != nil {
			return err
		}
	}
	return nil
}

func queuePauseCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pause [SESSION]",
		Short:   "Let the running turn finish, and start no more",
		Example: "  runtime-host queue pause -s build",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.changeSession(cmd.Context(), func(ctx context.Context, c *client.Client, session protocol.Session) error {
				result, err := c.PauseQueue(ctx, protocol.QueuePauseInput{SessionID: session.SessionID})
				if err != nil {
					return err
				}
				return a.printResult(result, "paused the queue of %s", sessionLabel(session))
			})
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func queueResumeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume [SESSION]",
		Short:   "End a pause, whether it was made by hand or by a failure",
		Example: "  runtime-host queue resume -s build",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.changeSession(cmd.Context(), func(ctx context.Context, c *client.Client, session protocol.Session) error {
				result, err := c.ResumeQueue(ctx, protocol.QueueResumeInput{SessionID: session.SessionID})
				if err != nil {
					return err
				}
				return a.printResult(result, "the queue of %s is not paused now", sessionLabel(session))
			})
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	return cmd
}

// changeQueue is changeSession for a change that is worked out from a snapshot.
// If the session moves on in between, the change is worked out again.
func (a *app) changeQueue(ctx context.Context, change func(context.Context, *client.Client, protocol.Snapshot) error) error {
	return a.changeSession(ctx, func(ctx context.Context, c *client.Client, session protocol.Session) error {
		for tries := 1; ; tries++ {
			snapshot, err := c.QuerySession(ctx, session.SessionID)
			if err == nil {
				err = change(ctx, c, snapshot)
			}
			if !errors.Is(err, protocol.ErrOperationConflict) || tries == 10 {
				return err
			}
		}
	})
}

func (a *app) pickEntries(snapshot protocol.Snapshot, refs []string) ([]protocol.Entry, error) {
	waiting := slices.Concat(snapshot.Queue.Steering, snapshot.Queue.Followup)
	var entries []protocol.Entry
	seen := map[string]bool{}
	for _, ref := range refs {
		entry, err := pickEntry(waiting, ref)
		if errors.Is(err, protocol.ErrNotFound) {
			err = fmt.Errorf("%w; '%s' shows what still waits", err, a.commandLine("queue", "list", "-s", sessionLabel(snapshot.Session)))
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

// pickEntry takes the id of the message, which people see, or of its entry.
func pickEntry(entries []protocol.Entry, ref string) (protocol.Entry, error) {
	entry, err := pick(entries, func(e protocol.Entry) string { return e.MessageID }, "queued message", ref)
	if errors.Is(err, protocol.ErrNotFound) {
		return pick(entries, func(e protocol.Entry) string { return e.EntryID }, "queued message", ref)
	}
	return entry, err
}

// entryIDs is nil for no entries.
func entryIDs(entries []protocol.Entry) (ids []string) {
	for _, entry := range entries {
		ids = append(ids, entry.EntryID)
	}
	return ids
}
