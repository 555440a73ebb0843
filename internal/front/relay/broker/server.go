package broker

import (
	"cmp"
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
	names
	opts *server.Options
	warn func(format string, args ...any)
	lock *flock.Flock
	nats *server.Server
}

// Listen starts a server for a machine's group, with its messages under the directory store. [Server.Run] must follow.
func Listen(self *credentials.Machine, address, store string, warn func(format string, args ...any)) (*Server, error) {
	secure, err := self.ServerTLS()
	if err != nil {
		return nil, err
	}
	at, err := net.ResolveTCPAddr("tcp", WithPort(address))
	if err != nil {
		return nil, fmt.Errorf("can't listen on %s: %w; give --listen an address of this machine, such as 0.0.0.0:%d", address, err, DefaultPort)
	}
	store = filepath.Join(store, names{self.Group}.stream()) // all its own, since it may be emptied
	if err := os.MkdirAll(store, 0o700); err != nil {
		return nil, fmt.Errorf("%w; give --store a directory for the server's messages", err)
	}
	s := &Server{names: names{self.Group}, warn: warn, lock: flock.New(filepath.Join(store, "lock"))}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another relay is running with the store %s; stop that one, or --join it", store)
	}
	s.opts = &server.Options{
		ServerName: self.Name, Port: cmp.Or(at.Port, server.RANDOM_PORT), NoSigs: true, PingInterval: pingInterval, MaxPayload: 4 << 20,
		JetStream: true, StoreDir: store, JetStreamMaxStore: 2 * s.streamConfig().MaxBytes,
		TLSConfig: secure, TLSVerify: true, TLSTimeout: connectTimeout.Seconds(), AuthTimeout: connectTimeout.Seconds(),
		CustomClientAuthentication: admission{s.names},
	}
	if at.IP != nil {
		s.opts.Host = at.IP.String()
	}
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	s.opts.Port = s.nats.Addr().(*net.TCPAddr).Port
	return s, nil
}

func (s *Server) start() (err error) {
	if s.nats, err = server.NewServer(s.opts.Clone()); err != nil {
		return err
	}
	log := &serverLog{warn: s.warn, fatal: make(chan error, 1)}
	s.nats.SetLogger(log, false, false)
	s.nats.Start()
	select {
	case err = <-log.fatal:
		err = fmt.Errorf("the server can't start: %w; choose another address with --listen, or another directory with --store", err)
	default:
		err = s.createStream()
	}
	if err != nil {
		s.stop()
	}
	return err
}

func (s *Server) stop() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// messages is the part of the store that is JetStream's.
func (s *Server) messages() string { return filepath.Join(s.opts.StoreDir, server.JetStreamStoreDir) }

// Run serves until ctx ends. JetStream never recovers from a store that was deleted
// or could not be written, so the server then starts again with an empty one.
func (s *Server) Run(ctx context.Context) error {
	defer s.lock.Close()
	for {
		select {
		case <-ctx.Done():
			s.stop()
			return nil
		case <-time.After(retryPause):
		}
		_, err := os.Stat(s.messages())
		if problem := s.nats.Healthz(nil).Error; err == nil && problem == "" {
			continue
		}
		s.warn("the server's store is gone or damaged; starting again with an empty one, which loses nothing")
		s.stop()
		if err := cmp.Or(os.RemoveAll(s.messages()), s.start()); err != nil {
			return err
		}
	}
}

// createStream is the server's job, since a machine that could shape the stream could read the others' messages.
func (s *Server) createStream() error {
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
	if _, err := js.CreateOrUpdateStream(ctx, s.streamConfig()); err != nil {
		return fmt.Errorf("the server's store can't be used: %w; deleting %s loses nothing", err, s.messages())
	}
	return nil
}

// Address is where the server listens.
func (s *Server) Address() string {
	return net.JoinHostPort(cmp.Or(s.opts.Host, "0.0.0.0"), strconv.Itoa(s.opts.Port))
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
