package relay

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// ownServer is a NATS server as its makers set it up, with a password.
func ownServer(t *testing.T, jetStream bool) *server.Server {
	return serve(t, &server.Options{JetStream: jetStream, Username: "user", Password: "secret"})
}

func serve(t *testing.T, opts *server.Options) *server.Server {
	opts.Host, opts.Port, opts.NoSigs, opts.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, hosttest.TempDir(t)
	s := hosttest.Must(server.NewServer(opts))(t)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	return s
}

func TestAServerOfTheUsersOwn(t *testing.T) {
	t.Parallel()
	own := ownServer(t, true)
	g := &group{t: t, keys: newKeys(t), reach: []string{"--nats", "nats://user:secret@" + own.Addr().String()}}
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	laptop.dispatch("large", "box2/builder", strings.Repeat("#", protocol.MaxMessageBytes))
	laptop.dispatch("long", "box2/builder", `head -c 1048576 /dev/zero | tr '\0' x | "$HOST" task report completed -`)
	wantText(t, laptop.awaitReport("large", 1).Summary, "not run", "raise its max_payload")
	if d := laptop.awaitReport("long", 1); d.Status != protocol.DispatchCompleted || len(d.Summary) < 1e6 || !strings.HasSuffix(d.Summary, "max_payload]") {
		t.Errorf("the report is %s, with %d bytes", d.Status, len(d.Summary))
	}
	if err := own.DisableJetStream(); err != nil {
		t.Fatal(err)
	}
	laptop.dispatch("without", "box2/builder", "true")
	laptop.awaitReport("without", 1)
	if strings.Contains(box.relay.said(), "secret") {
		t.Error("the log has the password")
	}
}

// operatedServer admits only its operator's users, over TLS. It returns the files of a user and of its authority.
func operatedServer(t *testing.T) (url, user, authority string) {
	public := func(pair nkeys.KeyPair) string { return hosttest.Must(pair.PublicKey())(t) }
	operator, account, system := hosttest.Must(nkeys.CreateOperator())(t), hosttest.Must(nkeys.CreateAccount())(t), hosttest.Must(nkeys.CreateAccount())(t)
	withStreams := jwt.NewAccountClaims(public(account))
	withStreams.Limits.DiskStorage = jwt.NoLimit
	accounts := &server.MemAccResolver{}
	for _, claims := range []*jwt.AccountClaims{withStreams, jwt.NewAccountClaims(public(system))} {
		_ = accounts.Store(claims.Subject, hosttest.Must(claims.Encode(operator))(t))
	}
	web := httptest.NewTLSServer(nil) // for its certificate, which names the loopback address
	web.Close()
	s := serve(t, &server.Options{
		JetStream: true, TrustedOperators: []*jwt.OperatorClaims{jwt.NewOperatorClaims(public(operator))},
		AccountResolver: accounts, SystemAccount: public(system),
		TLSConfig: &tls.Config{Certificates: web.TLS.Certificates}, TLSTimeout: hosttest.Patience.Seconds(), AuthTimeout: hosttest.Patience.Seconds(),
	})

	dir, person := hosttest.TempDir(t), hosttest.Must(nkeys.CreateUser())(t)
	user, authority = filepath.Join(dir, "my user.creds"), filepath.Join(dir, "ca.pem")
	token := hosttest.Must(jwt.NewUserClaims(public(person)).Encode(account))(t)
	_ = os.WriteFile(user, hosttest.Must(jwt.FormatUserConfig(token, hosttest.Must(person.Seed())(t)))(t), 0o600)
	_ = os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600)
	return "tls://" + s.Addr().String(), user, authority
}

func TestAServerWithAnOperatorAndAPrivateAuthority(t *testing.T) {
	t.Parallel()
	url, user, authority := operatedServer(t)
	g := &group{t: t, keys: newKeys(t), reach: []string{"--nats", url, "--nats-credentials", user, "--nats-ca", authority}}
	g.box("box2")
	laptop := g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	laptop.dispatch("a", "box2/builder", "true")
	if d := laptop.awaitReport("a", 1); d.Status != protocol.DispatchCompleted {
		t.Errorf("the attempt is %+v", d)
	}
	for missing, given := range map[string][]string{"--nats-ca": {"--nats-credentials", user}, "--nats-credentials": {"--nats-ca", authority}} {
		args := append([]string{"run", g.key("box3"), "--root", hosttest.New(t).Root, "--use", "box2", "--nats", url}, given...)
		if out, err := exec.CommandContext(hosttest.Context(t), relayBinary(t), args...).CombinedOutput(); err == nil || !strings.Contains(string(out), missing) {
			t.Errorf("without %s: %v: %s", missing, err, out)
		}
	}
}
