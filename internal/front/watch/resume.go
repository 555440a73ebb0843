package watch

import (
	"context"
	"slices"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

// To learn the names of calls, the host must read their whole turn.
const (
	lookupTimeout  = time.Second
	lookupInterval = 10 * time.Second
)

// resume makes a transcript for a tail that follows a gap. A fold needs the
// turn that the tail begins in, and the calls that it goes on with.
func (f *follower) resume(ctx context.Context, tail []protocol.Event, latest *protocol.Turn) *transcript {
	turn, events := turnAtStart(tail, latest)
	ids := continuedCalls(events)
	var known []protocol.Item
	if len(ids) > 0 {
		f.mu.Lock()
		before, _ := f.transcript.fold.Turn(turn.TurnID)
		f.mu.Unlock()
		known = before.Items
	}
	unknown := func(id string) bool { call := findCall(known, id); return call == nil || call.Title == "" }
	if latest != nil && latest.TurnID == turn.TurnID && slices.ContainsFunc(ids, unknown) && time.Since(f.lookedUpAt) > lookupInterval {
		known, f.lookedUpAt = append(f.latestItems(ctx), known...), time.Now()
	}
	start := protocol.ConversationTurn{Turn: turn}
	for i, id := range ids {
		call := &protocol.ToolItem{ToolCallID: id, Status: protocol.ToolInProgress}
		if was := findCall(known, id); was != nil {
			call.Title, call.Name, call.ToolKind, call.RawInput = was.Title, was.Name, was.ToolKind, was.RawInput
			if was.Approval != "" {
				call.Approval, call.Permission = was.Approval, was.Permission
			}
		}
		// The fold adds growth to the output of a call that is cut. No event has a seq below 1.
		start.Items = append(start.Items, protocol.Item{ItemHeader: protocol.ItemHeader{Seq: int64(-1 - i), Late: turn.Status.Ended(), Cut: true}, Body: call})
	}
	return resumeTranscript(start, tail[0].Seq-1)
}

// turnAtStart returns the latest turn as of a tail's start, and the events before the next.
func turnAtStart(tail []protocol.Event, latest *protocol.Turn) (protocol.Turn, []protocol.Event) {
	turn := protocol.Turn{Status: protocol.StatusCompleted}
	next := slices.IndexFunc(tail, func(e protocol.Event) bool { _, is := e.Body.(*protocol.TurnAdmitted); return is })
	if next >= 0 {
		turn.TurnID, tail = tail[next].Body.(*protocol.TurnAdmitted).PreviousRootTurnID, tail[:next]
	} else if latest != nil {
		turn = *latest
	}
	for _, event := range tail {
		switch b := event.Body.(type) {
		case *protocol.TurnFinalizing:
			return protocol.Turn{TurnID: b.TurnID, Status: protocol.StatusRunning}, tail
		case *protocol.TurnEnded:
			return protocol.Turn{TurnID: b.TurnID, Status: protocol.StatusRunning}, tail
		}
	}
	return turn, tail
}

// continuedCalls lists the calls whose first event here doesn't name them.
func continuedCalls(events []protocol.Event) (ids []string) {
	seen := map[string]bool{"": true}
	for _, event := range events {
		id := callID(event)
		if call, whole := event.Body.(*protocol.ToolCall); !seen[id] && (!whole || call.Title == "") {
			ids = append(ids, id)
		}
		seen[id] = true
	}
	return ids
}

func findCall(items []protocol.Item, id string) *protocol.ToolItem {
	for _, item := range items {
		if call, ok := item.Body.(*protocol.ToolItem); ok && call.ToolCallID == id {
			return call
		}
	}
	return nil
}

// latestItems returns none if the host is too old or too slow, and calls then go without their names.
func (f *follower) latestItems(ctx context.Context) []protocol.Item {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	page, err := client.Do(ctx, f.client, protocol.OpConversationRead, protocol.ConversationReadInput{SessionID: f.sessionID, Limit: 1})
	if err != nil || len(page.Turns) == 0 {
		return nil
	}
	return page.Turns[0].Items
}
