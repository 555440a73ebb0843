package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

// coordinator needs no code for the crash. The client reconnects, the
// subscription resumes, and a task that was cut short is reported failed and is ready again.
type coordinator struct {
	*client.Client
	leadID string
	ledger *client.Subscription
	seq    int64 // of the last event read

	cards   map[string]int      // by mail id
	reports map[string][]string // mail ids, by dispatch id
}

func coordinate(ctx context.Context, c *client.Client, leadID string, h *host) error {
	ledger, err := c.Subscribe(ctx, leadID, client.After(0))
	if err != nil {
		return err
	}
	defer ledger.Close()
	co := &coordinator{Client: c, leadID: leadID, ledger: ledger, cards: map[string]int{}, reports: map[string][]string{}}
	for crashed := false; ; {
		now, err := c.QueryJob(ctx, job)
		if err != nil {
			return err
		}
		if now.Status != protocol.JobActive && len(co.cards) >= len(now.Dispatches) {
			return co.check(ctx, now)
		}
		if err := co.dispatch(ctx, now); err != nil {
			return err
		}
		if !crashed && now.Counts.Completed >= parts/2 {
			if crashed, err = true, h.crash(); err != nil {
				return err
			}
		}
		for card := false; !card; {
			if card, err = co.readEvent(ctx); err != nil {
				return fmt.Errorf("waiting for a report's card: %w", err)
			}
		}
		if err := co.readMail(ctx); err != nil {
			return err
		}
	}
}

// dispatch gives a ready task to each worker that has none.
func (co *coordinator) dispatch(ctx context.Context, now protocol.JobQueryResult) error {
	free := slices.DeleteFunc(slices.Clone(workers), func(name string) bool {
		return slices.ContainsFunc(now.Dispatches, func(d protocol.Dispatch) bool {
			return d.WorkerName == name && d.Status == protocol.DispatchOpen
		})
	})
	for _, task := range now.Tasks {
		if task.Status == protocol.TaskReady && len(free) > 0 {
			if _, err := co.DispatchTask(ctx, protocol.TaskDispatchInput{TaskID: task.TaskID, Worker: free[0]}); err != nil {
				return err
			}
			fmt.Printf("%-6s -> %s\n", task.TaskID, free[0])
			free = free[1:]
		}
	}
	return nil
}

// readEvent waits for the lead's next event, and says whether a card started a turn.
func (co *coordinator) readEvent(ctx context.Context) (card bool, err error) {
	event, err := co.ledger.Next(ctx)
	co.seq = event.Seq
	if turn, ok := event.Body.(*protocol.TurnAdmitted); ok && turn.SourceMessages[0].From != nil {
		co.cards[turn.SourceMessages[0].From.MailID]++
		return true, nil
	}
	return false, err
}

func (co *coordinator) readMail(ctx context.Context) error {
	mail, err := co.CheckMail(ctx, protocol.MailCheckInput{Agent: lead})
	for _, report := range mail.Messages {
		fmt.Printf("%-6s <- %s %s: %s\n", report.TaskID, report.FromName, report.Outcome, strings.TrimSpace(report.Body))
		co.reports[report.DispatchID] = append(co.reports[report.DispatchID], report.MailID)
		if err := co.AckMail(ctx, lead, report.MailID); err != nil {
			return err
		}
	}
	return err
}

// check fails unless each task is completed, and each dispatch has one report with one card.
func (co *coordinator) check(ctx context.Context, end protocol.JobQueryResult) error {
	// A second card, if there were one, could still be in the queue.
	for {
		now, err := co.QuerySession(ctx, co.leadID)
		if err != nil {
			return err
		}
		if len(now.Queue.Followup) == 0 && co.seq >= now.Seq {
			break
		}
		if _, err := co.readEvent(ctx); err != nil {
			return err
		}
	}
	for _, task := range end.Tasks {
		if task.Status != protocol.TaskCompleted {
			return fmt.Errorf("%s is %s", task.TaskID, task.Status)
		}
	}
	for _, dispatch := range end.Dispatches {
		if mails := co.reports[dispatch.DispatchID]; len(mails) != 1 {
			return fmt.Errorf("a dispatch of %s has %d reports", dispatch.TaskID, len(mails))
		} else if cards := co.cards[mails[0]]; cards != 1 {
			return fmt.Errorf("a report on %s was announced %d times", dispatch.TaskID, cards)
		}
	}
	if len(co.cards) != len(end.Dispatches) {
		return fmt.Errorf("%d mails were announced for %d reports", len(co.cards), len(end.Dispatches))
	}
	fmt.Printf("%d tasks completed; %d reports, each announced once\n", len(end.Tasks), len(end.Dispatches))
	return nil
}
