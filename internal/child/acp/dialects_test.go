package acp

import (
	"encoding/json"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

func TestARefusedRequestLeavesATrace(t *testing.T) {
	r := newRig(t).start()
	got := r.do(`request fs/write_text_file {"path":"/a"}`)
	r.contains(got.said(), "-32601")
	r.equal(len(got.records), 1)
	kept := got.records[0].(*protocol.AgentNotification)
	r.contains(kept.TurnID+" "+kept.Method+" "+string(kept.Params), "t fs/write_text_file ", `"path":"/a"`)
}

func TestUsageInChunksIsSummedUnlessTheResultHasIt(t *testing.T) {
	const reply = `update {"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":""},` +
		`"_meta":{"usage":{"inputTokens":10,"outputTokens":2,"totalTokens":12,"thoughtTokens":1}}}`
	r := newRig(t).start()
	for _, turn := range [][2]string{
		{reply + "; " + reply, `{"totalTokens":24,"inputTokens":20,"outputTokens":4,"thoughtTokens":2}`},
		{"say no tokens", "null"},
		{reply + `; end {"usage":{"totalTokens":7,"inputTokens":6,"outputTokens":1}}`, `{"totalTokens":7,"inputTokens":6,"outputTokens":1}`},
	} {
		usage, _ := json.Marshal(r.do(turn[0]).outcome.Usage)
		r.equal(string(usage), turn[1])
	}
}

func TestOpencodeIsNotResumedInAnotherDirectory(t *testing.T) {
	r := newRig(t).shell(`reply '"result":{"protocolVersion":1,"agentInfo":{"name":"OpenCode"},"agentCapabilities":{"loadSession":true}}'
reply '"result":{}'; read -r _`)
	r.spec.Resume, r.spec.BegunIn = "c", "/elsewhere"
	r.refused("working in the old directory", "It began in /elsewhere", "session update --cwd", "session revive --fresh")
	r.spec.BegunIn = r.spec.Session.Cwd
	r.equal(r.start().now().info.ConversationID, "c")
}
