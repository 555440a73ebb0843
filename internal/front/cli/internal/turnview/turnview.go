// Package turnview prints a conversation as its events come.
package turnview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/runtimehost/runtime-host/internal/formtext"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// limits keep the fold small: what is printed need not be kept.
var limits = conversation.Limits{ItemBytes: 1 << 20, TurnBytes: 8 << 20, Turns: 2}

// View shows what turns say and do: their output on the stream that it
// came from, an agent's answer on stdout, and all else as remarks on stderr.
type View struct {
	stdout, stderr stream
	// Raw passes a command's bytes even to a terminal. An agent's text never is.
	Raw bool
	// Quiet leaves out the remarks that only inform.
	Quiet bool
	// Full adds where turns begin and end, what they ask, whole diffs and all of the agent's log.
	Full bool
	// Only, if set, is the id of the one turn to show.
	Only string

	fold      *conversation.Fold
	calls     map[string]*shownCall // by toolCallId
	inAnswer  bool                  // stdout last got an agent's text
	messageID string                // the agent's id for that text
	lateTurn  string                // the latest turn that was marked as going on after its end
	openLine  string                // a terminal's
	shownLine string                // what has been printed of that line
	heldLog   []string
	heardAt   time.Time
}

// New returns a view on the command's stdout and stderr.
func New(a *app.App) *View {
	return &View{
		stdout: stream{file: a.Stdout, terminal: app.IsTerminal(a.Stdout)},
		stderr: stream{file: a.Stderr, terminal: app.IsTerminal(a.Stderr)},
		fold:   conversation.New("", limits),
		calls:  map[string]*shownCall{},
	}
}

// Join prepares for the events after a snapshot, which may be in the middle of a turn.
func (v *View) Join(snapshot protocol.Snapshot) {
	if snapshot.Turn != nil {
		v.fold.Load(protocol.ConversationReadResult{Turns: []protocol.ConversationTurn{{Turn: *snapshot.Turn}}, Seq: snapshot.Seq})
	}
}

// Settled reports whether nothing more can come for a turn that has ended.
func (v *View) Settled(turnID string) bool { return v.fold.Settled(turnID) }

// Show prints an event. It returns an error only if output could not be written.
func (v *View) Show(event protocol.Event) error {
	switch b := event.Body.(type) {
	case *protocol.Output:
		// The fold would copy a command's bytes and decode them as text.
		if b.Stream == protocol.StreamStdout || b.Stream == protocol.StreamStderr {
			return v.commandOutput(b)
		}
	case *protocol.OutputCapped:
		if turnID, remark := turntext.Remark(b); v.shows(turnID) {
			v.Warn("%s", remark)
		}
	case *protocol.TurnWaiting, *protocol.TurnAdopted:
		if turnID, remark := turntext.Remark(b); v.Full && remark != "" && v.shows(turnID) {
			v.Inform("%s", remark)
		}
	case *protocol.AgentLog:
		if v.shows(b.TurnID) {
			v.agentLog(b)
		}
	case *protocol.HookFinished:
		if b.Result != protocol.HookOK && v.shows(b.TurnID) {
			v.Inform("the %s hook %s: %s", b.Phase, b.Name, cmp.Or(b.Message, string(b.Result)))
		}
	}
	_, progress := event.Body.(*protocol.ToolProgress) // not shown, and costly to read as an item
	var err error
	for _, change := range v.fold.Apply(event) {
		if v.heardAt = time.Now(); !progress && v.shows(change.Turn.TurnID) {
			err = cmp.Or(err, v.change(change))
		}
	}
	return err
}

// HostDied shows how the next host will close the questions and calls that the last one left open.
func (v *View) HostDied(left protocol.Snapshot) {
	var ends []protocol.EventBody
	for _, open := range left.OpenInteractions() {
		ends = append(ends, &protocol.LateInteractionClosed{InteractionClosed: protocol.InteractionClosed{InteractionID: open.InteractionID, Outcome: protocol.InteractionCancelled}})
	}
	if left.Session.Resident {
		ends = append(ends, &protocol.SessionStateChanged{State: protocol.StateParked})
	}
	if turn := left.Turn; turn != nil && !turn.Status.Ended() && !turn.Finalizing {
		ends = append(ends, &protocol.TurnEnded{Turn: protocol.Turn{TurnID: turn.TurnID, Status: protocol.StatusFailed}})
	}
	for _, body := range ends {
		for _, change := range v.fold.Apply(protocol.Event{EventHeader: protocol.EventHeader{Seq: v.fold.Seq() + 1}, Body: body}) {
			if change.Kind == conversation.ItemChanged && v.shows(change.Turn.TurnID) {
				_ = v.change(change) // calls and questions write only remarks
			}
		}
	}
}

func (v *View) shows(turnID string) bool { return v.Only == "" || turnID == "" || turnID == v.Only }

func (v *View) change(change conversation.Change) error {
	if change.Kind == conversation.TurnChanged {
		return v.turn(change.Turn)
	}
	item := change.Item()
	if _, unseen := item.Body.(*protocol.ThoughtItem); turntext.IsAfterthought(item) && !unseen && v.lateTurn != change.Turn.TurnID {
		v.lateTurn = change.Turn.TurnID
		v.markTurn(change.Turn, "after its end:")
	}
	switch b := item.Body.(type) {
	case *protocol.UserItem:
		if b.Steering {
			v.Inform("steered: %s", format.Content(b.Content))
		} else {
			clear(v.calls)
			v.dropHeldMarks()
			v.markTurn(change.Turn, format.Content(b.Content))
		}
	case *protocol.MessageItem:
		return v.message(b, change.Text)
	case *protocol.OutputItem:
		return v.terminalLines(b, change.Text)
	case *protocol.ToolItem:
		if change.Kind != conversation.ItemGrew {
			v.call(b, item.Cut)
		}
	case *protocol.QuestionItem:
		v.question(b)
	case *protocol.NoticeItem:
		v.notice(b)
	}
	return nil
}

func (v *View) turn(turn protocol.Turn) error {
	if !turn.Status.Ended() {
		return nil
	}
	err := v.EndAnswer()
	v.diffsOfOpenCalls(turn.TurnID)
	state := format.TurnState(turn)
	if turn.Changes != nil {
		state += ", " + turntext.Changed(turn.Changes)
	}
	if turn.Message != "" {
		state += ": " + turn.Message
	}
	v.markTurn(turn, state)
	return err
}

func (v *View) markTurn(turn protocol.Turn, text string) {
	_ = v.EndAnswer() // the next output meets the same error
	switch mark := "[turn " + turntext.ShortID(turn.TurnID) + "] " + text; {
	case !v.Full || v.Quiet:
	case v.stderr.skip != nil:
		v.stderr.skip.marks = append(v.stderr.skip.marks, mark)
	default:
		v.Line(mark)
	}
}

// remark prints a tagged line, unless the view is quiet.
func (v *View) remark(tag, text string) {
	if !v.Quiet {
		v.Line("[" + tag + "] " + text)
	}
}

func (v *View) commandOutput(o *protocol.Output) error {
	to, data := &v.stdout, o.Bytes()
	if o.Stream == protocol.StreamStderr {
		to = &v.stderr
	}
	if to.terminal && !v.Raw {
		data = to.redrawn(string(data))
	}
	return to.write(data)
}

func (v *View) message(message *protocol.MessageItem, text string) error {
	if message.AgentMessageID != v.messageID || message.Block != nil {
		if err := v.EndAnswer(); err != nil {
			return err
		}
	}
	if message.Block != nil {
		var block struct{ Type, Name, URI, MimeType string }
		_ = json.Unmarshal(message.Block, &block) // a field of another type stays empty
		v.remark(termtext.Excerpt(block.Type, 20), termtext.Excerpt(cmp.Or(block.URI, block.Name, block.MimeType), titleWidth))
	}
	if v.inAnswer, v.messageID = true, message.AgentMessageID; v.stdout.terminal {
		text = termtext.Text(text)
	}
	return v.stdout.write([]byte(text))
}

// EndAnswer ends an agent's line, which agents leave open before a tool call and at the end.
func (v *View) EndAnswer() error {
	open := v.inAnswer && v.stdout.midLine
	if v.inAnswer = false; open {
		return v.stdout.write([]byte{'\n'})
	}
	return nil
}

func (v *View) question(question *protocol.QuestionItem) {
	_ = v.EndAnswer() // the next output meets the same error
	switch {
	case question.Outcome != "":
		v.remark("answer", termtext.Excerpt(question.Message, titleWidth)+": "+termtext.Excerpt(formtext.Answer(question), lineWidth))
	case v.Full && !v.Quiet:
		v.remark("question "+turntext.ShortID(question.InteractionID), question.Message)
		v.quote(question.URL, everyLine)
	}
}

func (v *View) notice(notice *protocol.NoticeItem) {
	switch {
	case notice.DroppedBytes > 0:
		v.Warn("%d bytes of output are left out here, since the turn passed its session's limit (--max-output)", notice.DroppedBytes)
	case notice.Undo != nil && notice.Severity == "info":
		v.remark("undo", notice.Text)
	case notice.Untracked && !v.Full: // run says so last
	case !v.Quiet || notice.Severity == "error":
		v.Line(fmt.Sprintf("[%.20s] %s", cmp.Or(notice.Severity, "notice"), termtext.Excerpt(notice.Text, lineWidth)))
	}
}
