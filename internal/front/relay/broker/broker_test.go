package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/runtimehost/runtime-host/internal/front/relay/credentials"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

func newGroup(t *testing.T) (laptop, box2, box3 *credentials.Machine) {
	dir := t.TempDir()
	hosttest.Must(credentials.Issue(dir, []string{"laptop", "Box2"}, false))(t)
	path := hosttest.Must(credentials.Issue(dir, []string{"box3"}, false))(t)[0].Path
	// As an editor on another system would save it.
	saved := "\ufeff" + strings.ReplaceAll(string(hosttest.Must(os.ReadFile(path))(t)), "\n", "\r\n") + "\r\n"
	_ = os.WriteFile(path, []byte(saved), 0o600)
	load := func(name string) *credentials.Machine {
		return hosttest.Must(credentials.Load(filepath.Join(dir, name+".pem")))(t)
	}
	return load("laptop"), load("box2"), load("box3")
}

func quiet(string, ...any) {}

func serve(t *testing.T, self *credentials.Machine) *Server {
	s := hosttest.Must(Listen(self, "127.0.0.1:0", t.TempDir(), quiet))(t)
	t.Cleanup(func() { _ = s.Run(t.Context()) })
	return s
}

func TestTheServerAdmitsOnlyItsGroup(t *testing.T) {
	laptop, box2, _ := newGroup(t)
	_, stranger, _ := newGroup(t)
	s := serve(t, laptop)
	for name, certificates := range map[string][]tls.Certificate{"none": nil, "another group's": stranger.ClientTLS().Certificates} {
		secure := box2.ClientTLS()
		secure.Certificates = certificates
		if conn, err := nats.Connect("tls://"+s.Address(), nats.Secure(secure)); err == nil {
			conn.Close()
			t.Errorf("the server took a certificate that is %s", name)
		}
	}
}

func TestAMachineHasOnlyItsOwnSubjects(t *testing.T) {
	laptop, box2, _ := newGroup(t)
	n, refusals := names{laptop.Group}, make(chan error, 1)
	conn := hosttest.Must(nats.Connect("tls://"+serve(t, laptop).Address(), nats.Secure(box2.ClientTLS()),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })))(t)
	defer conn.Close()
	refused := func(subject string) {
		select {
		case err := <-refusals:
			if !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), subject) {
				t.Errorf("%s: %v", subject, err)
			}
		case <-hosttest.Context(t).Done():
			t.Fatalf("box2 may use %s", subject)
		}
	}
	for _, subject := range []string{
		n.signal("box3", "laptop"), n.post("box3", "laptop", "slot"), "$JS.API.STREAM.PURGE." + n.stream(),
		"$JS.API.CONSUMER.MSG.NEXT." + n.stream() + ".box3", "$JS.API.CONSUMER.CREATE." + n.stream() + ".box2." + n.post("box3", "laptop", "slot"),
	} {
		_ = conn.Publish(subject, nil)
		refused(subject)
	}
	for _, subject := range []string{n.postsTo("box3"), n.signal("box3", "*"), n.inbox("box3") + ".>"} {
		hosttest.Must(conn.SubscribeSync(subject))(t)
		refused(subject)
	}
}

// On a server that checks nothing, the signatures alone say who wrote to whom.
func TestOnlyASignatureNamesASender(t *testing.T) {
	laptop, box2, box3 := newGroup(t)
	stranger, _, _ := newGroup(t)
	s, n := serve(t, laptop), names{laptop.Group}
	ctx, cancel := context.WithCancel(hosttest.Context(t))
	defer cancel()
	conn := hosttest.Must(nats.Connect("", nats.InProcessServer(s.nats)))(t)
	defer conn.Close()
	js := hosttest.Must(jetstream.New(conn))(t)

	changed, borrowed := laptop.Sign("box3", []byte("true")), box2.Sign("box3", []byte("borrowed"))
	changed.Body, borrowed.Certificate = []byte("changed"), changed.Certificate
	for slot, signed := range map[string]credentials.Signed{
		"changed": changed, "borrowed": borrowed, "empty": {}, "turned": laptop.Sign("box2", []byte("turned")),
		"stranger": stranger.Sign("box3", []byte("stranger")), "own": box2.Sign("box3", []byte("own")),
	} {
		hosttest.Must(js.Publish(ctx, n.post("box3", "laptop", slot), hosttest.Must(msgpack.Marshal(signed))(t)))(t)
	}

	link := hosttest.Must(Connect(ctx, box3, hosttest.Must(Embedded(box3, s.Address()))(t), quiet))(t)
	defer link.Close()
	got := make(chan string, 10)
	go func() {
		_ = link.Receive(ctx, func(from string, body []byte) error {
			got <- from + ": " + string(body)
			return nil
		})
		close(got)
	}()
	hosttest.Eventually(t, "all posts to be dealt with", func() bool {
		return hosttest.Must(js.Stream(ctx, n.stream()))(t).CachedInfo().State.Msgs == 0
	})
	cancel()
	if first, second := <-got, <-got; first != "box2: own" || second != "" {
		t.Errorf("box3 took in %q and %q", first, second)
	}
}
