package relay

import (
	"github.com/vmihailenco/msgpack/v5"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// message is what one relay says to another. It has one field besides Root. A relay passes over those that it doesn't know.
type message struct {
	// Root is the id of the sender's root.
	Root     string    `msgpack:"root"`
	Presence *presence `msgpack:"presence,omitempty"`
	Batch    *batch    `msgpack:"batch,omitempty"`
	Receipt  *receipt  `msgpack:"receipt,omitempty"`
	// Report answers an inquiry.
	Report *item `msgpack:"report,omitempty"`
}

// presence goes to each peer every second.
type presence struct {
	// Uses and Trusts say whether the sender was told so of the reader.
	Uses   bool `msgpack:"uses"`
	Trusts bool `msgpack:"trusts"`
	// Offers are by name. Only a trusted reader gets them.
	Offers map[string]offer `msgpack:"offers"`
	// Leaving says that the relay is being stopped.
	Leaving bool `msgpack:"leaving"`
}

type offer struct {
	SessionID string `msgpack:"sessionId"`
	// Unavailable says why it can take no work now, if it can't.
	Unavailable string `msgpack:"unavailable"`
}

// batch is the oldest mail in one proxy's mailbox.
type batch struct {
	// To is the agent that the proxy stands for, and ToRoot the root that offered it, if it is a worker.
	To     string `msgpack:"to"`
	ToRoot string `msgpack:"toRoot"`
	Items  []item `msgpack:"items"`
}

type itemKind string

const (
	kindMail   itemKind = "mail"
	kindTask   itemKind = "task"
	kindStop   itemKind = "stop" // the dispatch was cancelled or given up
	kindReport itemKind = "report"
	// An inquiry is no mail. It says that a dispatch is still open, although its task has left the mailbox.
	kindInquiry itemKind = "inquiry"
)

// item is one mail.
type item struct {
	Kind    itemKind `msgpack:"kind"`
	MailID  string   `msgpack:"mailId"`
	From    string   `msgpack:"from"`
	Subject string   `msgpack:"subject"`
	Body    string   `msgpack:"body"`
	Hop     int      `msgpack:"hop"`
	// DispatchID is the attempt's id in a report, and otherwise the coordinator's.
	DispatchID string               `msgpack:"dispatchId"`
	Outcome    protocol.TaskOutcome `msgpack:"outcome"`
}

// itemBytes is more than an item, or a batch, takes beside its subject and body.
const itemBytes = 2 << 10

func (i item) size() int { return itemBytes + len(i.Subject) + len(i.Body) }

// fit cuts a report's summary to the room that there is.
func (i *item) fit(room int) {
	const mark = "\n[cut to fit the NATS server's max_payload]"
	if i.size() > room {
		i.Body = utf8cut.Head(i.Body, max(0, room-itemBytes-len(mark))) + mark
	}
}

// receipt lists the mails that need not be sent again. Each maps to why it was refused, or is in the reader's ledger.
type receipt struct {
	// Agent repeats the batch's To.
	Agent string            `msgpack:"agent"`
	Mails map[string]string `msgpack:"mails"`
}

func (r *relay) encode(m message) []byte {
	m.Root = r.root
	data, _ := msgpack.Marshal(m) // it holds only what msgpack has
	return data
}
