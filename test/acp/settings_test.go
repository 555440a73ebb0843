package acp

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func update(s *agenttest.Session, input protocol.SessionUpdateInput) error {
	input.SessionID = s.ID
	_, err := do(s, protocol.OpSessionUpdate, input)
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConfigOptionsAreCheckedAndOutlastAPark(t *testing.T) {
	s := start(t, options{Config: protocol.Config{"effort": []byte(`"absurd"`), "fast": []byte("false")}})
	agenttest.Contains(t, s.Wait(s.Begin("config")).Message, "config.effort", "low, high")
	s.Update(protocol.SessionUpdateInput{Config: protocol.Config{"effort": []byte(`"high"`)}})
	agenttest.Equal(t, "the options", s.Do("config"), "high/false")
	agenttest.Contains(t, read(s, acptest.InputFile), `"type":"boolean","value":false`)
	s.Park()
	seq := s.Snapshot().Seq
	wantRefusal(t, update(s, protocol.SessionUpdateInput{Config: protocol.Config{"effort": []byte(`"max"`)}}), protocol.ErrInvalidRequest, "config.effort", "low, high")
	wantRefusal(t, update(s, protocol.SessionUpdateInput{Config: protocol.Config{"speed": []byte(`"max"`)}}), protocol.ErrInvalidRequest, "config.speed", "effort")
	wantRefusal(t, update(s, protocol.SessionUpdateInput{Config: protocol.Config{"fast": []byte(`1`)}}), protocol.ErrInvalidRequest, "config.fast")
	agenttest.Equal(t, "the seq after the refusals", s.Snapshot().Seq, seq)
	s.Update(protocol.SessionUpdateInput{Config: protocol.Config{"fast": []byte(`""`)}})
	agenttest.Equal(t, "after a park", s.Do("config"), "high/true")

	s.Update(protocol.SessionUpdateInput{Config: protocol.Config{"the-model": []byte(`"large"`)}})
	s.Update(protocol.SessionUpdateInput{Model: "small"})
	agenttest.Equal(t, "the model by its field", s.Do("settings"), "ask/small")
	s.Update(protocol.SessionUpdateInput{Config: protocol.Config{"the-model": []byte(`"large"`)}})
	agenttest.Equal(t, "the model as an option", s.Do("settings"), "ask/large")
}

func TestANewLoginReachesANewAgentEvenIfNothingCanBeResumed(t *testing.T) {
	for _, resume := range []string{"resume", "load", "none"} {
		t.Run(resume, func(t *testing.T) {
			s := start(t, options{}, "--resume="+resume)
			logIn := create(s, "needs-login", "")
			turn := s.Wait(s.Begin("say one"))
			agenttest.Equal(t, "authRequired", turn.AuthRequired, true)
			logIn()
			agenttest.Equal(t, "the answer", s.Do("say two"), "two")
			wantAgents(s, 2, 1)
		})
	}
}

func TestAChosenWayToLogInIsUsedOnceAndNoBegunPromptIsRepeated(t *testing.T) {
	s := start(t, options{}, "--login")
	agenttest.Equal(t, "authRequired at the start", s.Wait(s.Begin("say one")).AuthRequired, true)
	s.Update(protocol.SessionUpdateInput{AuthMethod: new("saved")})
	agenttest.Equal(t, "the answer", s.Do("say one"), "one")
	wantRefusal(t, update(s, protocol.SessionUpdateInput{AuthMethod: new("other")}), protocol.ErrInvalidRequest, "authMethod", "saved")
	wantRefusal(t, update(s, protocol.SessionUpdateInput{AuthMethod: new("terminal")}), protocol.ErrInvalidRequest, "session login")

	for script, prompts := range map[string]int{"login": 2, "say begun; login": 1} {
		turn := s.Wait(s.Begin(script))
		agenttest.Equal(t, script, asJSON([]any{turn.AuthRequired, strings.Count(read(s, acptest.InputFile), `"text":"`+script+`"`)}), asJSON([]any{true, prompts}))
	}
}

func TestAnAgentThatCannotResumeIsKeptWhateverHappens(t *testing.T) {
	s := start(t, options{}, "--resume=none")
	first := prompted(s, "await go")
	wantRefusal(t, update(s, protocol.SessionUpdateInput{Cwd: hosttest.TempDir(t)}), protocol.ErrOperationConflict, "cwd")
	create(s, "go", "")
	s.Wait(first)
	agenttest.Equal(t, "authRequired", s.Wait(s.Begin("login")).AuthRequired, true)
	wantRefusal(t, update(s, protocol.SessionUpdateInput{Cwd: hosttest.TempDir(t)}), protocol.ErrOperationConflict, "cwd")
	wantRefusal(t, update(s, protocol.SessionUpdateInput{Env: protocol.Env{"A": "b"}}), protocol.ErrOperationConflict, "env")
	must(t, os.Rename(s.Cwd, filepath.Join(hosttest.TempDir(t), "moved")))
	agenttest.Equal(t, "what it remembers", s.Do("recall"), "await go|login")
}

func TestANewEnvironmentOrDirectoryRestartsTheAgentAtItsNextTurn(t *testing.T) {
	env := func(key string) protocol.Env { return protocol.Env{"PATH": os.Getenv("PATH"), "KEY": key} }
	servers := []protocol.MCPServer{{Name: "a", Command: "/bin/a", Env: []protocol.NamedSecret{{Name: "B", Value: "server-secret"}}}}
	s := start(t, options{Env: env("first-key"), Backend: &protocol.Backend{MCPServers: servers}})
	const key = "run printf %s $KEY | tr a-z A-Z"
	turn := prompted(s, "await go; "+key)
	s.Update(protocol.SessionUpdateInput{Env: env("second-key")})
	create(s, "go", "")
	agenttest.Equal(t, "the key of the turn that was on", s.Reply(turn), "FIRST-KEY")
	agenttest.Equal(t, "the next turn's", s.Do(key), "SECOND-KEY")
	s.Update(protocol.SessionUpdateInput{Env: env("second-key")})
	s.Do("say same")
	wantAgents(s, 2, 1)
	s.Host.Restart()
	agenttest.Equal(t, "after a restart", s.Do(key), "SECOND-KEY")
	agenttest.Equal(t, "the starts that had the server's secret", strings.Count(read(s, acptest.InputFile), "server-secret"), 3)
	agenttest.Equal(t, "whether the ledger has a key", strings.Contains(ledgerText(s), "second-key"), false)

	// The project is deleted and cloned again.
	old := filepath.Join(hosttest.TempDir(t), "old")
	must(t, os.Rename(s.Cwd, old))
	must(t, os.CopyFS(s.Cwd, os.DirFS(old)))
	agenttest.Contains(t, s.Do("run touch here; recall"), "say same")
	agenttest.Equal(t, "whether it worked in the new directory", s.Has("here"), true)

	// This agent keeps its conversation in its directory, as Claude keeps it by that.
	s.Update(protocol.SessionUpdateInput{Cwd: hosttest.TempDir(t)})
	agenttest.Contains(t, s.Wait(s.Begin("recall")).Message, "It began in "+s.Cwd, "--cwd", "--fresh")
	s.Update(protocol.SessionUpdateInput{Cwd: s.Cwd})
	agenttest.Contains(t, s.Do("recall"), "say same")
}

func TestOneOfManySessionsGetsANameAndTheOldOneIsFreed(t *testing.T) {
	s := start(t, options{Name: "old", Metadata: protocol.Metadata{"tab": "1", "pin": "yes"}})
	var group sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		if i%2 == 0 {
			other := agenttest.Create(t, s.Host, options{})
			group.Go(func() { errs[i] = update(other, protocol.SessionUpdateInput{Name: "wanted"}) })
		} else {
			group.Go(func() { _, errs[i] = do(s, protocol.OpSessionCreate, options{Name: "wanted"}) })
		}
	}
	group.Wait()
	winners := 0
	for _, err := range errs {
		if err == nil {
			winners++
		} else {
			wantRefusal(t, err, protocol.ErrAlreadyExists, "wanted")
		}
	}
	agenttest.Equal(t, "the winners", winners, 1)

	wantRefusal(t, update(s, protocol.SessionUpdateInput{Name: "new", Metadata: protocol.Metadata{"big": strings.Repeat("x", protocol.MaxMetadataBytes-5)}}), protocol.ErrLimitExceeded, "metadata")
	s.Update(protocol.SessionUpdateInput{Name: "new", Title: new("Café"), Metadata: protocol.Metadata{"pin": "", "x": "y"}})
	heir := agenttest.Create(t, s.Host, options{Name: "old"})
	s.Host.Kill()
	s.Host.Start()
	for name, id := range map[string]string{"new": s.ID, "old": heir.ID} {
		agenttest.Equal(t, name, hosttest.Must(do(s, protocol.OpSessionQuery, protocol.SessionQueryInput{Name: name}))(t).Session.SessionID, id)
	}
	for details, want := range map[bool]string{false: `["Café",null]`, true: `["Café",{"tab":"1","x":"y"}]`} {
		listed := hosttest.Must(do(s, protocol.OpSessionList, protocol.SessionListInput{Details: details}))(t).Sessions[0]
		followed := hosttest.Must(do(s, protocol.OpHostSubscribe, protocol.HostSubscribeInput{Details: details}))(t).Sessions[0].Session
		agenttest.Equal(t, "the lists", asJSON([]any{listed.Title, listed.Metadata})+asJSON([]any{followed.Title, followed.Metadata}), want+want)
	}
}

func TestArchivingParksAnIdleAgentUntilTheNextMessage(t *testing.T) {
	s := start(t, options{})
	turn := prompted(s, "wait")
	wantRefusal(t, update(s, protocol.SessionUpdateInput{Archived: new(true)}), protocol.ErrSessionBusy)
	stopped := hosttest.Must(do(s, protocol.OpTurnStop, protocol.TurnStopInput{SessionID: s.ID, TurnID: turn.TurnID}))(t)
	agenttest.Equal(t, "a stop without a runId", stopped.Status, protocol.StatusCancelled)
	input := protocol.SessionUpdateInput{SessionID: s.ID, UpdateID: "archive", Archived: new(true)}
	for range 2 {
		archived := hosttest.Must(do(s, protocol.OpSessionUpdate, input))(t)
		agenttest.Equal(t, "the answer", asJSON([]any{archived.Archived, archived.State}), `[true,"parked"]`)
	}
	agenttest.Equal(t, "what it remembers", s.Do("recall"), "wait")
	agenttest.Equal(t, "archived", s.Snapshot().Session.Archived, false)
	wantAgents(s, 2, 1)
}

func TestAttachmentsReachAnAgentInTheFormsThatItTakes(t *testing.T) {
	s := start(t, options{}, "--attachments")
	put := func(data string) (protocol.BlobPutResult, error) {
		return do(s, protocol.OpBlobPut, protocol.BlobPutInput{SessionID: s.ID, Base64: base64.StdEncoding.EncodeToString([]byte(data))})
	}
	blob := hosttest.Must(put("\x89PNG"))(t)
	agenttest.Equal(t, "the same bytes again", hosttest.Must(put("\x89PNG"))(t), blob)
	_, err := put(strings.Repeat("x", protocol.MaxBlobBytes+1))
	wantRefusal(t, err, protocol.ErrLimitExceeded, "base64", "10 MiB")
	_, err = do(s, protocol.OpBlobPut, protocol.BlobPutInput{SessionID: s.ID, Base64: "data:image/png;base64,AAAA"})
	wantRefusal(t, err, protocol.ErrInvalidRequest, "base64")
	agenttest.Equal(t, "the files kept", len(hosttest.Must(os.ReadDir(filepath.Join(s.Host.Root, "sessions", s.ID, "blobs")))(t)), 1)
	s.Host.Kill()
	s.Host.Start()
	agenttest.Equal(t, "the blob", hosttest.Must(do(s, protocol.OpBlobGet, protocol.BlobGetInput{SessionID: s.ID, BlobID: blob.BlobID}))(t).Base64, "iVBORw==")

	outside := filepath.Join(hosttest.TempDir(t), "outside")
	must(t, os.WriteFile(outside, []byte("private"), 0o600))
	must(t, os.Symlink(outside, filepath.Join(s.Cwd, "link")))
	must(t, syscall.Mkfifo(filepath.Join(s.Cwd, "pipe"), 0o600))
	create(s, "my é.txt", "notes")
	create(s, "a b.zip", "\x00\x01")
	send := func(refs ...protocol.AttachmentRef) (protocol.TurnStartResult, error) {
		content := protocol.Content{Text: "/review", Quotes: []protocol.Quote{{Text: "this"}}}
		for _, ref := range refs {
			mimeType := map[protocol.RefKind]string{protocol.RefBlob: "image/png"}[ref.Kind]
			content.Attachments = append(content.Attachments, protocol.Attachment{Kind: "file", MimeType: mimeType, Ref: ref})
		}
		return do(s, protocol.OpTurnStart, protocol.TurnStartInput{SessionID: s.ID, Content: content})
	}
	_, err = send(protocol.AttachmentRef{Kind: protocol.RefBlob, RelativePath: strings.Repeat("0", 64)})
	wantRefusal(t, err, protocol.ErrNotFound, "content.attachments[0].ref.relativePath")
	file := func(name string) protocol.AttachmentRef {
		return protocol.AttachmentRef{Kind: protocol.RefWorkspaceFile, RelativePath: name}
	}
	s.Wait(hosttest.Must(send(protocol.AttachmentRef{Kind: protocol.RefBlob, RelativePath: blob.BlobID}, file("my é.txt"), file("link"), file("pipe"), file("a b.zip")))(t).Turn)
	input := read(s, acptest.InputFile)
	agenttest.Contains(t, input, `"prompt":[{"text":"/review","type":"text"}`, `{"data":"iVBORw==","mimeType":"image/png","type":"image"}`, `"text":"notes"`, s.Cwd+"/a b.zip")
	agenttest.Equal(t, "the links", strings.Count(input, "resource_link"), 3)
}

func TestAProbeStartsAnAgentOnlyToInitializeIt(t *testing.T) {
	s := start(t, options{}, "--attachments")
	backend := s.Snapshot().Session.Backend
	probe := protocol.BackendProbeInput{Backend: backend, Cwd: s.Cwd}
	found := hosttest.Must(do(s, protocol.OpBackendProbe, probe))(t)
	agenttest.Contains(t, asJSON(found), `"image":true`, `"id":"saved"`)
	agenttest.Equal(t, "the requests", strings.Count(read(s, acptest.InputFile), "\n"), 1)
	wantAgents(s, 1, 0)
	create(s, "fail-start", "no licence")
	_, err := do(s, protocol.OpBackendProbe, probe)
	wantRefusal(t, err, protocol.ErrAgentUnavailable, "no licence")

	must(t, os.WriteFile(filepath.Join(s.Host.Root, "config.toml"), []byte("[agents.mine]\ncommand = "+asJSON(backend.Command)), 0o600))
	installed := map[string]bool{}
	for _, agent := range hosttest.Must(do(s, protocol.OpBackendList, protocol.BackendListInput{Env: protocol.Env{"PATH": s.Cwd}}))(t).Agents {
		installed[agent.Name] = agent.Installed
	}
	agenttest.Equal(t, "the agents", asJSON(installed), `{"claude":false,"codex":false,"gemini":false,"mine":true,"opencode":false,"qwen":false}`)
}

func TestAnAgentUsesTheForwardedSSHAgentOfEachTurnsLogin(t *testing.T) {
	s := start(t, options{})
	login := func(name string) string {
		create(s, name, name)
		env := protocol.Env{"PATH": os.Getenv("PATH"), "SSH_CONNECTION": "a 1 b 22", "SSH_AUTH_SOCK": filepath.Join(s.Cwd, name)}
		input := protocol.TurnStartInput{SessionID: s.ID, Content: protocol.Content{Text: "run cat $SSH_AUTH_SOCK"}, Env: env}
		return s.Reply(hosttest.Must(do(s, protocol.OpTurnStart, input))(t).Turn)
	}
	agenttest.Equal(t, "the logins", login("first")+login("second"), "firstsecond")
	wantAgents(s, 1, 1)
	s.Park()
	agenttest.Equal(t, "the links left", len(hosttest.Must(os.ReadDir(filepath.Join(s.Host.Root, "ssh")))(t)), 0)
}

func TestAccessRulesAndMailGoByTheNewName(t *testing.T) {
	s := start(t, options{Name: "stranger"})
	agenttest.Create(t, s.Host, options{Name: "lead", Backend: &protocol.Backend{Kind: protocol.BackendExternal}, Access: &protocol.Access{InboundFrom: []string{"team-*"}}})
	send := func(from string) error {
		_, err := do(s, protocol.OpMailSend, protocol.MailSendInput{From: from, To: "lead", Body: "hello"})
		return err
	}
	wantRefusal(t, send("stranger"), protocol.ErrAccessDenied)
	s.Update(protocol.SessionUpdateInput{Name: "team-a"})
	wantRefusal(t, send("stranger"), protocol.ErrNotFound)
	must(t, send("team-a"))
}
