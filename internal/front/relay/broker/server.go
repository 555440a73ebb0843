package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtimehost/runtime-host/internal/front/relay/credentials"
)

// DefaultPort is not that of NATS, so that both can run on one machine.
const DefaultPort = 4522

// WithPort adds the default port to an address that has none.
func WithPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), strconv.Itoa(DefaultPort))
}

// Server is the embedded NATS server. It wants TLS and credentials on loopback too, which a machine's other users can reach.
type Server struct {
	nats  *server.Server
	store *flock.Flock
}

// Serve starts a server for a machine's group, with its messages in the directory store.
func Serve(self *credentials.Machine, address, store string, warn func(format string, args ...any)) (_ *Server, err error) {
	secure, err := self.ServerTLS()
	if err != nil {
		return nil, err
	}
	at, err := net.ResolveTCPAddr("tcp", WithPort(address))
	if err != nil {
		return nil, fmt.Errorf("can't listen on %s: %w; give --listen an address of this machine, such as 0.0.0.0:%d", address, err, DefaultPort)
	}
	if err := os.MkdirAll(store, 0o700); err != nil {
		return nil, fmt.Errorf("%w; give --store a directory for the server's messages", err)
	}
	s := &Server{store: flock.New(filepath.Join(store, "lock"))}
	if locked, err := s.store.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another relay is running with the store %s; stop that one, or --join it", store)
	}
	opts := &server.Options{
		ServerName: self.Name, Port: at.Port, NoSigs: true, JetStream: true, StoreDir: store, DisableJetStreamBanner: true,
		JetStreamMaxStore: 2 * names{}.streamConfig().MaxBytes, MaxPayload: 4 << 20, PingInterval: pingInterval,
		TLSConfig: secure, TLSVerify: true, TLSTimeout: connectTimeout.Seconds(), AuthTimeout: connectTimeout.Seconds(),
		CustomClientAuthentication: admission{names{self.Group}},
	}
	if at.IP != nil {
		opts.Host = at.IP.String()
	}
	if at.Port == 0 {
		opts.Port = server.RANDOM_PORT
	}
	if s.nats, err = server.NewServer(opts); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	log := &serverLog{warn: warn, fatal: make(chan error, 1)}
	s.nats.SetLogger(log, false, false)
	s.nats.Start()
	select {
	case err = <-log.fatal:
		err = fmt.Errorf("the server can't start: %w; choose another address with --listen, or another directory with --store", err)
	default:
		err = s.createStream(names{self.Group})
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// createStream is the server's job, since a machine that could shape the stream could read the others' messages.
func (s *Server) createStream(n names) error {
	conn, err := nats.Connect("", nats.InProcessServer(s.nats), nats.Timeout(connectTimeout))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if _, err := js.CreateOrUpdateStream(ctx, n.streamConfig()); err != nil {
		return fmt.Errorf("the server's store can't be used: %w; deleting %s loses nothing", err, filepath.Join(filepath.Dir(s.store.Path()), server.JetStreamStoreDir))
	}
	return nil
}

// Address is where the server listens.
func (s *Server) Address() string { return s.nats.Addr().String() }

// Close ends the server.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	_ = s.store.Close()
}

// admission lets a machine write under its own name, and read what is for it.
type admission struct{ names }

func (a admission) Check(client server.ClientAuthentication) bool {
	state := client.GetTLSConnectionState()
	if state == nil {
		_, overNetwork := client.RemoteAddress().(*net.TCPAddr)
		return client.RemoteAddress() != nil && !overNetwork
	}
	if len(state.VerifiedChains) == 0 {
		return false
	}
	machine := state.VerifiedChains[0][0].Subject.CommonName
	consumer := a.stream() + "." + machine
	client.RegisterUser(&server.User{Username: machine, Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Allow: []string{
			a.signal("*", machine), a.post("*", machine, "*"),
			"$JS.API.CONSUMER.CREATE." + consumer + "." + a.postsTo(machine), "$JS.API.CONSUMER.MSG.NEXT." + consumer,
			"$JS.ACK." + consumer + ".>", "$JS.ACK.*.*." + consumer + ".>",
		}},
		Subscribe: &server.SubjectPermission{Allow: []string{a.signal(machine, "*"), a.inbox(machine) + ".>"}},
	}})
	return true
}

// serverLog passes on the server's complaints.
type serverLog struct {
	warn  func(string, ...any)
	fatal chan error
}

func (l *serverLog) Noticef(string, ...any)            {}
func (l *serverLog) Debugf(string, ...any)             {}
func (l *serverLog) Tracef(string, ...any)             {}
func (l *serverLog) Warnf(format string, args ...any)  { l.warn("the server says: "+format, args...) }
func (l *serverLog) Errorf(format string, args ...any) { l.Warnf(format, args...) }

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
