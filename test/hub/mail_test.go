package hub

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

func TestOnlyARecordedEventMakesTheFolder(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.person("ann")
	equal(t, "unread", len(r.unread("ann")), 0)
	do(r, protocol.OpHubPrune, protocol.HubPruneInput{})
	refused(r, protocol.ErrNotFound, protocol.OpMailSend, protocol.MailSendInput{From: "ann", To: "nobody"})
	folders, _ := filepath.Glob(filepath.Join(r.Root, "hub*"))
	equal(t, "folders", len(folders), 0)

	// A wait that began before there was a log hears of the first mail.
	waiting := r.wire.Request("mail.check", protocol.MailCheckInput{Agent: "ann", WaitMs: 600_000})
	r.send("ann", "ann", "first")
	var checked protocol.MailCheckResult
	equal(t, "error", r.wire.Await(waiting, &checked), nil)
	equal(t, "count", checked.Count, 1)

	if runtime.GOOS == "linux" {
		hosttest.Eventually(t, "the hub to give up its descriptors", func() bool {
			links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", r.Info.PID))
			for _, link := range links {
				if target, _ := os.Readlink(link); strings.HasPrefix(target, filepath.Join(r.Root, "hub")) {
					return false
				}
			}
			return len(links) > 0
		})
	}
}

func TestPipelinedMailsGetTheirCardsInOrder(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.person("ann")
	bot := r.agent("bot", protocol.BackendExec, "cat")
	r.pause(bot)
	var requests []int64
	for n := range 200 {
		requests = append(requests, r.wire.Request("mail.send", protocol.MailSendInput{Origin: r.wire.Origin(), MailID: fmt.Sprintf("%0128d", n), From: "ann", To: "bot"}))
	}
	for _, id := range requests {
		equal(t, "error", r.wire.Await(id, nil), nil)
	}
	r.Kill()
	r.again()
	cards := r.queue(bot)
	equal(t, "cards", len(cards), 200)
	for n, card := range cards {
		equal(t, "mail", card.From.MailID, fmt.Sprintf("%0128d", n))
	}
	where := do(r, protocol.OpMessageQuery, protocol.MessageQueryInput{SessionID: bot, MessageID: cards[0].MessageID})
	equal(t, "state", where.State, protocol.MessageStateQueued)
}

func TestABoundConnectionCatchesUpAndOutlastsAPruning(t *testing.T) {
	t.Parallel()
	r := start(t)
	ann, reader := r.person("ann"), r.Wire()
	r.send("ann", "ann", "acknowledged")
	r.take("ann")
	hosttest.Must(hosttest.Call(reader, protocol.OpAgentBind, protocol.AgentBindInput{Agent: "ann"}))(t)
	large := strings.Repeat("x", 200_000) // more in all than a socket holds
	for n := range 20 {
		r.send("ann", "ann", fmt.Sprint(n, large))
		if n == 10 {
			equal(t, "pruned", do(r, protocol.OpHubPrune, protocol.HubPruneInput{}).Mails, 1)
		}
	}
	for n := range 20 {
		frame := reader.Next().(*protocol.MailFrame)
		equal(t, "reader", frame.SessionID, ann)
		equal(t, "mail", strings.TrimSuffix(frame.Mail.Body, large), fmt.Sprint(n))
	}
}

func TestAWaitEndsWithItsAgent(t *testing.T) {
	t.Parallel()
	r := start(t)
	ann := r.person("ann")
	waiting := r.wire.Request("mail.check", protocol.MailCheckInput{Agent: "ann", WaitMs: 600_000})
	r.remove(ann)
	equal(t, "code", protocol.AsError(r.wire.Await(waiting, nil)).Code, protocol.ErrNotFound)
}

func TestAChannelExpiresAfterARestartAndWakesItsReader(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.person("ann")
	r.person("bo")
	c := do(r, protocol.OpChannelCreate, protocol.ChannelCreateInput{Creator: "ann", Kind: protocol.ChannelConversation, Participants: []string{"bo"}, TTLMs: 1000})
	r.Kill()
	r.again()
	page := do(r, protocol.OpChannelRead, protocol.ChannelReadInput{ChannelID: c.ChannelID, WaitMs: 600_000})
	equal(t, "state", page.Channel.State, protocol.ChannelExpired)
	hosttest.Eventually(t, "the expiry to be recorded", func() bool { return bytes.Contains(r.firstSegment("hub"), []byte(`"channel_ended"`)) })
}

func (r *rig) firstSegment(dir string) []byte {
	return hosttest.Must(os.ReadFile(filepath.Join(r.Root, dir, storage.Start().File())))(r.t)
}

// damage changes a letter of a log's first lines while no host lives, and returns how to mend it.
func (r *rig) damage(dir, word string) (mend func()) {
	whole, file := r.firstSegment(dir), filepath.Join(r.Root, dir, storage.Start().File())
	write := func(data []byte) {
		equal(r.t, "error", os.WriteFile(file, data, 0o600), nil)
		for _, cache := range []string{dir + "/cache", "cache"} {
			equal(r.t, "error", os.RemoveAll(filepath.Join(r.Root, cache)), nil)
		}
	}
	write(bytes.Replace(whole, []byte(word), bytes.ToUpper([]byte(word)), 1))
	return func() { write(whole) }
}

func TestADamagedHubFailsOnlyItsOwnOperations(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.person("ann")
	r.send("ann", "ann", "hello")
	r.Stop()
	r.damage("hub", "hello")
	r.again()
	refused(r, protocol.ErrSessionDamaged, protocol.OpMailCheck, protocol.MailCheckInput{Agent: "ann"})
	refused(r, protocol.ErrSessionDamaged, protocol.OpMailSend, protocol.MailSendInput{From: "ann", To: "ann"})
	refused(r, protocol.ErrSessionDamaged, protocol.OpHubPrune, protocol.HubPruneInput{})
	r.pause(r.agent("sh", protocol.BackendShell))
	r.Stop()
}

func TestADamagedReaderHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.person("ann")
	bot := r.agent("bot", protocol.BackendExec, "cat")
	r.pause(bot)
	c := do(r, protocol.OpChannelCreate, protocol.ChannelCreateInput{Creator: "ann", Kind: protocol.ChannelConversation, Participants: []string{"bot"}})
	r.Stop()
	mend := r.damage("sessions/"+bot, "queue_paused")
	r.again()
	refused(r, protocol.ErrSessionDamaged, protocol.OpMailSend, protocol.MailSendInput{From: "ann", To: "bot"})
	do(r, protocol.OpChannelPost, protocol.ChannelPostInput{ChannelID: c.ChannelID, From: "ann", Text: "hi"})
	r.Stop()
	mend()
	r.again()
	hosttest.Eventually(t, "the card that was owed", func() bool { return len(r.queue(bot)) == 1 })
}

func TestPruningFreesSpaceAndKeepsIDsUsed(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.person("ann")
	r.person("bo")
	mail := protocol.MailSendInput{Origin: r.wire.Origin(), MailID: "m", From: "ann", To: "bo", Body: strings.Repeat("x", 100_000)}
	create := protocol.ChannelCreateInput{ChannelID: "c", Creator: "ann", Kind: protocol.ChannelConversation, Participants: []string{"bo"}}
	do(r, protocol.OpMailSend, mail)
	r.take("bo")
	do(r, protocol.OpChannelCreate, create)
	do(r, protocol.OpChannelClose, protocol.ChannelCloseInput{ChannelID: "c"})
	r.send("ann", "bo", "unread")

	before := len(r.firstSegment("hub"))
	equal(t, "too young", do(r, protocol.OpHubPrune, protocol.HubPruneInput{OlderThanMs: 3_600_000}), protocol.HubPruneResult{})
	forecast := do(r, protocol.OpHubPrune, protocol.HubPruneInput{DryRun: true})
	equal(t, "size after a dry run", len(r.firstSegment("hub")), before)
	pruned := do(r, protocol.OpHubPrune, protocol.HubPruneInput{})
	equal(t, "pruned", pruned, protocol.HubPruneResult{Mails: 1, Channels: 1, Bytes: int64(before - len(r.firstSegment("hub")))})
	equal(t, "forecast", forecast.Mails+forecast.Channels, 2)
	equal(t, "the body is gone", pruned.Bytes > 99_000, true)
	folders, _ := filepath.Glob(filepath.Join(r.Root, "hub*"))
	equal(t, "folders", len(folders), 1)

	// As a crash between the two renames of another pruning would leave it.
	r.Kill()
	equal(t, "error", os.Rename(folders[0], folders[0]+".old"), nil)
	r.again()
	do(r, protocol.OpMailSend, mail)
	equal(t, "body", r.take("bo").Body, "unread")
	mail.Body = "other"
	refused(r, protocol.ErrOperationConflict, protocol.OpMailSend, mail)
	equal(t, "recorded", *refused(r, protocol.ErrOutcomeUnknown, protocol.OpChannelCreate, create).Recorded, true)
}
