package ledgercmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// eventWidth is how much of an event's text its line shows.
const eventWidth = 120

func describeLine(log ledger.Log, line ledger.Line) (head protocol.EventHeader, kind, detail string, err error) {
	if log.IsHub() {
		e, err := line.HubEvent()
		if err != nil {
			return head, "", "", err
		}
		return protocol.EventHeader{At: e.At, HostEpoch: e.HostEpoch}, string(e.Type), describeFields(line.JSON), nil
	}
	e, err := line.Event()
	if err != nil {
		return head, "", "", err
	}
	detail = describeEvent(e, line.JSON)
	if id := turnNamedBy(e); id != "" {
		detail = "turn " + turntext.ShortID(id) + "  " + detail
	}
	return e.EventHeader, e.Type(), detail, nil
}

func turnNamedBy(e protocol.Event) string {
	switch b := e.Body.(type) {
	case *protocol.AgentUpdate:
		return b.TurnID
	case *protocol.AgentNotification:
		return b.TurnID
	case *protocol.AgentLog:
		return b.TurnID
	case *protocol.LateInteractionOpened:
		return b.Interaction.TurnID
	}
	return ledger.TurnOf(e)
}

func describeEvent(e protocol.Event, data []byte) string {
	if _, remark := turntext.Remark(e.Body); remark != "" {
		return remark
	}
	switch b := e.Body.(type) {
	case *protocol.TurnWaiting:
		return "waiting no more"
	case *protocol.SessionCreated:
		s := b.Session
		return fmt.Sprintf("%s: %s in %s", format.SessionLabel(s), format.Backend(s.Backend), s.Cwd) + describeOrigin(b)
	case *protocol.FilesRecorded:
		return describeRecord(b)
	case *protocol.UndoFinished:
		return "turn " + turntext.ShortID(b.TurnID) + "  " + turntext.Undo(b)
	case *protocol.UndoStarted:
		return describeUndoStart(b)
	case *protocol.MessageQueued:
		place := string(b.Disposition) + " " + turntext.Condition(protocol.Entry{NotBefore: b.NotBefore, Deferred: b.Deferred, OnlyAfter: b.OnlyAfter})
		return fmt.Sprintf("entry %s  %s: %s%s", turntext.ShortID(b.EntryID), strings.TrimSpace(place), turntext.Cause(b.Cause), messageExcerpt(b.Content, b.From))
	case *protocol.QueueRetracted:
		if b.Reason != "" && len(b.Retracted) > 0 {
			return shortIDs(b.EntryIDs) + "  since " + turntext.Retraction(b.Reason, b.Retracted[0])
		}
		return shortIDs(b.EntryIDs)
	case *protocol.QueueDue:
		return shortIDs(b.EntryIDs)
	case *protocol.ScheduleCreated:
		return turntext.Schedule(b.Schedule) + ": " + format.Content(b.Schedule.Content)
	case *protocol.ScheduleRemoved:
		return turntext.ShortID(b.ScheduleID)
	case *protocol.QueueReordered:
		return shortIDs(b.EntryIDs)
	case *protocol.QueueEdited:
		return fmt.Sprintf("entry %s  %s", turntext.ShortID(b.EntryID), format.Content(b.Content))
	case *protocol.QueuePaused:
		return "by " + string(b.PausedBy) + turntext.Until(b.Until)
	case *protocol.TurnAdmitted:
		return admittedExcerpt(b)
	case *protocol.TurnStarted:
		return "run " + turntext.ShortID(b.RunID)
	case *protocol.SteeringMessage:
		return format.Content(b.Content)
	case *protocol.Output:
		return b.Stream + ": " + termtext.Excerpt(string(b.Bytes()), eventWidth)
	case *protocol.SessionUpdated:
		return describeUpdate(b)
	case *protocol.ToolCall:
		return termtext.Excerpt(strings.TrimSpace(cmp.Or(b.Title, b.ToolCallID)+"  "+b.Status), eventWidth)
	case *protocol.ToolProgress:
		return describeProgress(b)
	case *protocol.AgentLog:
		return describeLog(b)
	case *protocol.AgentStatus:
		return describeStatus(b)
	case *protocol.AgentNotification:
		return termtext.Excerpt(strings.TrimSpace(b.Method+"  "+string(b.Params)), eventWidth)
	case *protocol.InteractionOpened:
		return describeInteraction(b.Interaction)
	case *protocol.LateInteractionOpened:
		return describeInteraction(b.Interaction)
	case *protocol.TurnStopping:
		return string(b.AbortSource)
	case *protocol.TurnFinalizing:
		return outcomeWithReason(b.Turn)
	case *protocol.TurnEnded:
		if b.Changes != nil && b.Changes.Untracked != "" {
			return outcomeWithReason(b.Turn) + " (" + b.Changes.Untracked + ")"
		}
		return outcomeWithReason(b.Turn)
	}
	return describeFields(data)
}

func describeUpdate(b *protocol.SessionUpdated) string {
	s := b.Session
	words := []string{format.SessionLabel(s) + " in " + s.Cwd}
	if s.Archived {
		words = append(words, "archived")
	}
	if s.TrackChanges {
		words = append(words, "tracks changes")
	}
	if b.SecretsRef != "" {
		words = append(words, "a new environment")
	}
	options := struct {
		Title       string               `json:"title,omitzero"`
		Mode        string               `json:"mode,omitzero"`
		Model       string               `json:"model,omitzero"`
		Config      protocol.Config      `json:"config,omitzero"`
		Permissions protocol.Permissions `json:"permissions"`
		OnFailure   protocol.OnFailure   `json:"onFailure"`
	}{s.Title, s.Mode, s.Model, s.Config, s.Permissions, s.OnFailure}
	return strings.Join(words, ", ") + "  " + describeFields(compactJSON(options))
}

func outcomeWithReason(t protocol.Turn) string {
	if t.Message == "" {
		return format.TurnState(t) + spentRemark(t) + changesRemark(t)
	}
	return format.TurnState(t) + spentRemark(t) + changesRemark(t) + ": " + termtext.Excerpt(t.Message, eventWidth)
}

func messageExcerpt(content protocol.Content, from *protocol.Sender) string {
	if from != nil {
		return termtext.Excerpt("[mail from "+from.Name+"]", format.ExcerptWidth)
	}
	return format.Content(content)
}

func admittedExcerpt(b *protocol.TurnAdmitted) string {
	if len(b.SourceMessages) == 0 {
		return ""
	}
	return turntext.Cause(b.SourceMessages[0].Cause) + messageExcerpt(b.SourceMessages[0].Content, b.SourceMessages[0].From)
}

func shortIDs(ids []string) string {
	const shown = 8
	var words []string
	for _, id := range ids[:min(len(ids), shown)] {
		words = append(words, turntext.ShortID(id))
	}
	if len(ids) > shown {
		words = append(words, fmt.Sprintf("and %d more", len(ids)-shown))
	}
	return cmp.Or(strings.Join(words, " "), "nothing")
}

// describeFields spells any event as name=value, without the fields that all have.
func describeFields(data []byte) string {
	var fields map[string]any
	_ = json.Unmarshal(data, &fields) // the line has been decoded once already
	for _, name := range []string{"seq", "type", "at", "hostEpoch", "queueRevision", "mutation", "spool", "turnId", "order"} {
		delete(fields, name)
	}
	return termtext.Truncate(strings.Join(fieldWords(fields), " "), 2*eventWidth)
}

// fieldWords puts plain values first, so that a cut takes the nested ones.
func fieldWords(fields map[string]any) []string {
	var plain, nested []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		word := termtext.Line(name) + "=" + valueWord(fields[name])
		switch fields[name].(type) {
		case map[string]any, []any:
			nested = append(nested, word)
		default:
			plain = append(plain, word)
		}
	}
	return append(plain, nested...)
}

func valueWord(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "{" + strings.Join(fieldWords(value), " ") + "}"
	case []any:
		words := make([]string, len(value))
		for i, item := range value {
			words[i] = valueWord(item)
		}
		return "[" + strings.Join(words, " ") + "]"
	case string:
		word := termtext.Excerpt(turntext.ShortID(value), format.ExcerptWidth)
		if strings.Contains(word, " ") {
			return `"` + word + `"`
		}
		return word
	}
	return string(compactJSON(value))
}
