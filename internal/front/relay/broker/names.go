// Package broker carries signed messages between the machines of a group, over
// NATS, and can be the server too. It promises no delivery: whoever needs one
// sends again until it has an answer.
//
//	runtime-host.GROUP.signal.TO.FROM       gone unless TO is listening
//	runtime-host.GROUP.post.TO.FROM.SLOT    kept by JetStream until TO has dealt with it
//
// A slot holds one message, the latest, so sending again takes no more room.
package broker

import (
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// names are those of one group's subjects and stream.
type names struct{ group string }

func (n names) subject(tokens ...string) string {
	return "runtime-host." + n.group + "." + strings.Join(tokens, ".")
}

func (n names) signal(to, from string) string     { return n.subject("signal", to, from) }
func (n names) post(to, from, slot string) string { return n.subject("post", to, from, slot) }
func (n names) postsTo(machine string) string     { return n.subject("post", machine, ">") }
func (n names) inbox(machine string) string       { return n.subject("inbox", machine) }
func (n names) stream() string                    { return "runtime-host-" + n.group }

func (n names) streamConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: n.stream(), Subjects: []string{n.subject("post", ">")}, Storage: jetstream.FileStorage,
		Retention: jetstream.WorkQueuePolicy, MaxMsgsPerSubject: 1, MaxAge: 24 * time.Hour, MaxBytes: 1 << 30,
	}
}
