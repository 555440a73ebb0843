package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Bounds on what the page keeps, which is the newest. The bound on a lane's turns
// also holds for its retracted messages, and for the mail.
const (
	laneTurns = 25_000
	turnMarks = 200
)

// lane is a session's row in the timeline.
type lane struct {
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	Backend string  `json:"backend"`
	Turns   []*turn `json:"turns"`
	// Inherited are those from before a fork or an import, which have no place on the timeline.
	Inherited []*turn `json:"inherited,omitzero"`
	// Omitted counts the earlier turns that are left out.
	Omitted   int64      `json:"omitted,omitzero"`
	Retracted []*message `json:"retracted,omitzero"`
	Damaged   bool       `json:"damaged,omitzero"`
	LastAt    instant    `json:"lastAt"`

	// These are the session's ledger.Forecast.
	Runs          []*message        `json:"runs,omitzero"`
	Held          []*message        `json:"held,omitzero"`
	Retracts      []*message        `json:"retracts,omitzero"`
	PausedBy      protocol.PausedBy `json:"pausedBy,omitzero"`
	PausedUntil   instant           `json:"pausedUntil,omitzero"`
	Later         []*message        `json:"later,omitzero"`
	Schedules     []schedule        `json:"schedules,omitzero"`
	StopHooks     []string          `json:"stopHooks,omitzero"`
	ResumeCommand string            `json:"resumeCommand"`
	// Idle is set if an agent or a hook has outlived its host between turns.
	Idle *survival `json:"idle,omitzero"`

	log      ledger.Log
	report   *Report
	queuedAt map[string]instant // by message id, while it waits
	lastSeq  map[*epoch]int64
	torn     ledger.End
	tail     outputTail
	asking   map[string]*mark // by interaction id, while it is open
}

// message is a message that is queued, or that has left the queue.
type message struct {
	MessageID string `json:"messageId"`
	Text      string `json:"text"`
	// From and MailID are set for a card.
	From   string  `json:"from,omitzero"`
	MailID string  `json:"mailId,omitzero"`
	Queued instant `json:"queued"`
	// ByRecovery says that no client asked for it to be retracted.
	RetractedAt instant `json:"retractedAt,omitzero"`
	ByRecovery  bool    `json:"byRecovery,omitzero"`
	// Since completes "retracted, since", if the message that it waited for is the reason.
	Since string `json:"since,omitzero"`
	// NotBefore and OnlyAfter are set while it waits for them.
	NotBefore instant `json:"notBefore,omitzero"`
	OnlyAfter string  `json:"onlyAfter,omitzero"`
	// Origin names the turn that it retries, or its schedule.
	Origin string `json:"origin,omitzero"`
	// Admitted says that it is the message of its lane's last turn, which has not started.
	Admitted bool `json:"admitted,omitzero"`
}

func newLane(log ledger.Log, r *Report) *lane {
	return &lane{
		ID: log.Session.SessionID, Name: termtext.Line(log.Label()), Backend: termtext.Line(string(log.Session.Backend.Kind)), Turns: []*turn{},
		log: log, report: r, queuedAt: map[string]instant{}, lastSeq: map[*epoch]int64{}, asking: map[string]*mark{},
	}
}

func (l *lane) observe(line ledger.Line, e protocol.Event) {
	at := instantOf(e.At)
	host := l.report.seen(e.HostEpoch, at)
	l.LastAt, l.lastSeq[host] = at, e.Seq
	t := l.openTurn()
	if t != nil && t.epoch != nil && t.epoch != host {
		t.Cut, t.foundAt = t.epoch.ID, cmp.Or(t.foundAt, at) // unless it turns out to have gone on
	}
	switch b := e.Body.(type) {
	case *protocol.MessageQueued:
		l.queuedAt[b.MessageID] = at
	case *protocol.QueueRetracted:
		for _, entry := range b.Retracted {
			m := l.takeMessage(entry.MessageID, entry.Content, entry.From, at)
			m.RetractedAt, m.ByRecovery = at, t != nil && t.Cut != "" && e.Mutation == nil
			if m.Origin = originOf(entry.Cause); b.Reason != "" {
				m.Since = termtext.Line(turntext.Retraction(b.Reason, entry))
			}
			l.Retracted = newest(append(l.Retracted, &m))
		}
	case *protocol.InteractionOpened:
		l.ask(b.Interaction, &mark{At: at, asker: host})
	case *protocol.LateInteractionOpened:
		l.ask(b.Interaction, &mark{At: at, asker: host})
	case *protocol.InteractionClosed:
		l.answer(b, at, host)
	case *protocol.LateInteractionClosed:
		l.answer(&b.InteractionClosed, at, host)
	case *protocol.UndoFinished:
		l.noteUndo(b, at)
	case *protocol.AgentLog:
		l.addLog(b)
	case *protocol.TurnAdmitted:
		t = &turn{ID: termtext.Line(b.TurnID), Status: protocol.StatusAdmitted, Where: where(l.log, line.Position), log: &l.log}
		t.Queued = at
		for _, source := range b.SourceMessages {
			t.message = l.takeMessage(source.MessageID, source.Content, source.From, at)
			t.Origin = originOf(source.Cause)
		}
		l.Turns, l.tail = newest(append(l.Turns, t)), outputTail{}
	case *protocol.TurnStarted:
		t.Started, t.Status, t.epoch = at, protocol.StatusRunning, host
	case *protocol.TurnAdopted:
		t.goOnUnder(host)
		for _, m := range l.asking {
			m.asker = host
		}
	case *protocol.TurnEnded:
		// Only a child that outlived its host can have told a later one of any other outcome.
		if t.Cut != "" && !t.Finished && !t.stopping && b.FailureClass != protocol.FailureHostRestarted {
			t.goOnUnder(host)
		}
	}
	if t != nil && (ledger.TurnOf(e) != "" || e.Type() == "interaction_closed") {
		if t.last = line.Position; t.Cut == "" {
			t.Until = at
		}
		l.observeTurn(t, line, e)
	}
}

func (l *lane) observeTurn(t *turn, line ledger.Line, e protocol.Event) {
	at := instantOf(e.At)
	if _, text := turntext.Remark(e.Body); text != "" {
		t.Remarks = lastOf(append(t.Remarks, remark{at, termtext.Line(text)}), turnMarks)
	}
	switch b := e.Body.(type) {
	case *protocol.Output:
		if ledger.InTranscript(b.Stream) && !l.isAgent() {
			t.outputFrom, t.Earlier = l.tail.add(line)
		}
		if b.Stream == protocol.StreamStderr && !l.isAgent() {
			t.stderr = lastOf(append(t.stderr, line.Position), stderrPieces)
		}
	case *protocol.TurnStopping:
		t.stopping = t.stopping || t.Cut == ""
	case *protocol.OutputDropped:
		t.Dropped += b.Bytes
	case *protocol.SteeringMessage:
		t.addMark(&mark{Kind: "steering", At: at, Text: l.takeMessage(b.MessageID, b.Content, nil, at).Text})
	case *protocol.TurnFinalizing:
		t.Finished = t.Cut == ""
	case *protocol.TurnEnded:
		t.conclude(b.Turn)
		if t.Ended = true; t.Cut != "" {
			t.cutShort()
		}
	}
}

func (l *lane) isAgent() bool { return l.log.Session.Backend.Kind == protocol.BackendACP }

// addLog also takes what follows a failure, since an agent's last words may come just after it.
func (l *lane) addLog(log *protocol.AgentLog) {
	if len(l.Turns) == 0 {
		return
	}
	if t := l.Turns[len(l.Turns)-1]; !t.Ended || t.Status == protocol.StatusFailed {
		t.Log = utf8cut.Tail(t.Log+strings.TrimSuffix(log.Text, "\n")+"\n", 2*mostLog)
	}
}

func (l *lane) openTurn() *turn {
	if len(l.Turns) == 0 || l.Turns[len(l.Turns)-1].Ended {
		return nil
	}
	return l.Turns[len(l.Turns)-1]
}

func where(log ledger.Log, at storage.Position) string {
	return fmt.Sprintf("%s:%d", log.File(at), at.Line())
}

// takeMessage describes a message that leaves the queue, or never was in it.
func (l *lane) takeMessage(id string, content protocol.Content, from *protocol.Sender, now instant) message {
	m := message{MessageID: termtext.Line(id), Text: safeStart(ledger.MessageText(content), mostText), Queued: cmp.Or(l.queuedAt[id], now)}
	if delete(l.queuedAt, id); from != nil {
		m.From, m.MailID = termtext.Excerpt(from.Name, 128), from.MailID
	}
	return m
}

func newest[T any](items []*T) []*T {
	if len(items) > laneTurns {
		items[0] = nil
		return items[1:]
	}
	return items
}

func lastOf[T any](items []T, count int) []T {
	return slices.Delete(items, 0, max(0, len(items)-count))
}

// finish adds what the end of the ledger implies.
func (l *lane) finish(s *ledger.Survey) {
	live := l.report.Live
	l.Damaged, l.Omitted = s.Err != nil, s.State.Turns-int64(len(l.Turns))
	if !live {
		l.torn = s.End
	}
	f, open := s.Forecast(l.report.hub), l.openTurn()
	for _, m := range l.asking {
		m.Waits = live || f.Survival.Agent
	}
	if f.Survival.TurnID != "" {
		open.Survival = survivalOf(f.Survival)
		open.Until = max(open.Until, open.Survival.EndedAt)
	} else if f.Survival.Fate != "" {
		l.Idle = survivalOf(f.Survival)
	}
	switch {
	case open == nil:
	case l.Damaged:
		if open.Status = "unknown"; open.Cut != "" {
			open.cutShort()
		}
	case open.Survival != nil && f.Survival.GoesOn():
		if open.Status, open.Cut, open.epoch.Crashed = s.State.Turn.Status, "", true; f.Survival.Fate == ledger.StillRunning {
			open.Until = max(open.Until, l.report.MadeAt)
		}
	case f.Ends != nil:
		if open.conclude(*f.Ends); open.epoch != nil {
			open.cutShort()
		}
	default:
		if open.Status = s.State.Turn.Status; live {
			open.Until = max(open.Until, l.report.MadeAt)
		}
		if reason := s.State.Turn.WaitingFor; reason != "" && (live || reason == protocol.WaitResume) {
			open.WaitsFor = termtext.Line(turntext.Awaited(reason))
		}
		if open.Cut != "" { // a live host runs its stop hooks
			open.cutShort()
		}
	}
	waiting := func(entries []protocol.Entry) (list []*message) {
		for _, entry := range entries {
			if entry.State == protocol.MessageStateAdmitted && open != nil && f.Ends == nil {
				admitted := open.message
				admitted.Admitted = true
				list = append(list, &admitted)
			} else {
				list = append(list, l.waitingMessage(entry))
			}
		}
		return list
	}
	l.Runs, l.Held, l.Retracts, l.PausedBy, l.StopHooks = waiting(f.Runs), waiting(f.Held), waiting(f.Retracts), f.PausedBy, f.StopHooks
	l.addLater(f)
}

func (l *lane) ask(asked protocol.Interaction, m *mark) {
	m.Kind, m.Text, m.options = "approval", safeStart(asked.Subject(), leastText), asked.Options
	if asked.Kind == protocol.InteractionQuestion {
		m.Kind = "question"
	}
	for _, t := range slices.Backward(l.Turns) {
		if t.ID == asked.TurnID {
			t.addMark(m)
			l.asking[asked.InteractionID] = m
			return
		}
	}
}

func (l *lane) answer(closed *protocol.InteractionClosed, at instant, host *epoch) {
	m := l.asking[closed.InteractionID]
	delete(l.asking, closed.InteractionID)
	if m == nil || m.asker != host && closed.Outcome == protocol.InteractionCancelled { // it ended with its host
		return
	}
	m.Until, m.Answer = at, string(closed.Outcome)
	if option, ok := (protocol.Interaction{Options: m.options}).OptionByID(closed.OptionID); ok {
		m.Answer = safeStart(option.Name, leastText)
	}
	m.options = nil
}
