package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/runtimehost/runtime-host/internal/front/relay/credentials"
)

const (
	// signingBytes is more than a certificate and a signature add to a message.
	signingBytes = 4 << 10
	// maxHandling bounds the posts that are dealt with at once.
	maxHandling = 64
	retryPause  = time.Second
)

// Link is one machine's connection to the server. It reconnects for as long as it takes.
type Link struct {
	names
	self   *credentials.Machine
	target Target
	conn   *nats.Conn
	js     jetstream.JetStream
	warn   func(format string, args ...any)
	// lost says that the server may have lost this machine's consumer.
	lost chan struct{}
	// requests has the cancel function of each that is under way, by its context.
	requests sync.Map
}

// Connect fails at once if the server can't be reached or used.
func Connect(ctx context.Context, self *credentials.Machine, target Target, warn func(format string, args ...any)) (_ *Link, err error) {
	l := &Link{names: names{self.Group}, self: self, target: target, warn: warn, lost: make(chan struct{}, 1)}
	l.conn, err = nats.Connect(target.url, slices.Concat(target.options, []nats.Option{
		nats.Name("runtime-host-relay " + self.Name), nats.CustomInboxPrefix(l.inbox(self.Name)), nats.Timeout(connectTimeout),
		nats.PingInterval(pingInterval), nats.FlusherTimeout(3 * pingInterval), nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectBufSize(-1),
		nats.ReconnectWait(retryPause / 4), nats.ReconnectJitter(retryPause/4, retryPause/4),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			warn("lost the connection to %s (%v); trying again", target, err)
			for _, cancel := range l.requests.Range {
				cancel.(context.CancelFunc)()
			}
		}),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { warn("%v", target.explain(err)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { warn("%s says: %v", target, err) }),
		nats.ReconnectHandler(func(*nats.Conn) {
			warn("connected to %s again", target)
			l.noteLoss()
		}),
	})...)
	if err != nil {
		return nil, target.explain(err)
	}
	if l.js, err = jetstream.New(l.conn); err == nil {
		_, err = l.consumer(ctx)
	}
	if err != nil {
		l.conn.Close()
		return nil, err
	}
	return l, nil
}

func (l *Link) noteLoss() {
	select {
	case l.lost <- struct{}{}:
	default:
	}
}

// request bounds the wait for the server's answer, which won't come on another connection.
func (l *Link) request(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(ctx, 3*pingInterval)
	l.requests.Store(ctx, cancel)
	return ctx, func() {
		l.requests.Delete(ctx)
		cancel()
	}
}

// consumer makes what the server lacks of this machine's consumer and of the stream.
func (l *Link) consumer(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := l.request(ctx)
	defer cancel()
	config := jetstream.ConsumerConfig{
		Durable: l.self.Name, FilterSubject: l.postsTo(l.self.Name), AckWait: 10 * time.Second, InactiveThreshold: 24 * time.Hour,
	}
	consumer, err := l.js.CreateOrUpdateConsumer(ctx, l.stream(), config)
	if errors.Is(err, jetstream.ErrStreamNotFound) && !l.target.embedded {
		if _, err = l.js.CreateStream(ctx, l.streamConfig()); err == nil {
			consumer, err = l.js.CreateOrUpdateConsumer(ctx, l.stream(), config)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("can't use the stream %s on %s (%w): the server needs JetStream, with room for 1 GiB in files and this user allowed; in a cluster, the stream's node must be up", l.stream(), l.target, err)
	}
	return consumer, nil
}

// MaxBytes is the size of the largest message that the server takes.
func (l *Link) MaxBytes() int { return int(l.conn.MaxPayload()) - signingBytes }

// Connections counts up with each new connection, after which the server may have lost all that it had.
func (l *Link) Connections() uint64 { return l.conn.Stats().Reconnects }

// Signal sends a message that arrives now or never.
func (l *Link) Signal(to string, body []byte) {
	if data, err := msgpack.Marshal(l.self.Sign(to, body)); err == nil {
		_ = l.conn.Publish(l.signal(to, l.self.Name), data) // a lost link is reported by itself
	}
}

// Post has the server keep a message for a machine, in place of the slot's last. It reports whether the server did.
// While JetStream is out, as when a cluster has lost the stream's node, the message goes as a signal.
func (l *Link) Post(ctx context.Context, to, slot string, body []byte) bool {
	data, err := msgpack.Marshal(l.self.Sign(to, body))
	if err == nil {
		ctx, cancel := l.request(ctx)
		defer cancel()
		_, err = l.js.Publish(ctx, l.post(to, l.self.Name, slot), data)
	}
	if err != nil && !errors.Is(err, context.Canceled) && l.conn.IsConnected() {
		l.warn("JetStream on %s did not take a message (%v); meanwhile only machines that are connected get theirs", l.target, err)
		l.Signal(to, body)
		l.noteLoss()
	}
	return err == nil
}

// Handler gets a message, and the machine that is proven to have written it.
type Handler func(from string, body []byte) error

// Receive passes on what comes for this machine until ctx ends: signals in order, and posts
// side by side. A post is acknowledged once its handler has returned nil, and otherwise comes again.
func (l *Link) Receive(ctx context.Context, handle Handler) error {
	signals, err := l.conn.Subscribe(l.signal(l.self.Name, "*"), func(m *nats.Msg) { _ = l.open(m.Data, handle) })
	if err != nil {
		return err
	}
	defer func() { _ = signals.Unsubscribe() }()
	var handlers sync.WaitGroup
	defer handlers.Wait()
	room := make(chan struct{}, maxHandling)
	for ctx.Err() == nil {
		err := l.consume(ctx, func(m jetstream.Msg) {
			room <- struct{}{}
			handlers.Go(func() {
				if l.open(m.Data(), handle) == nil {
					_ = m.Ack()
				} else {
					_ = m.NakWithDelay(retryPause)
				}
				<-room
			})
		})
		if err != nil && ctx.Err() == nil {
			if l.conn.IsConnected() && !errors.Is(err, context.Canceled) {
				l.warn("%v", err)
			}
			select {
			case <-ctx.Done():
			case <-l.lost:
			case <-time.After(retryPause):
			}
		}
	}
	return nil
}

// consume returns when ctx ends, or the consumer may have to be made again.
func (l *Link) consume(ctx context.Context, handle jetstream.MessageHandler) error {
	consumer, err := l.consumer(ctx)
	if err != nil {
		return err
	}
	consuming, err := consumer.Consume(handle, jetstream.PullMaxMessages(maxHandling), jetstream.PullHeartbeat(pingInterval),
		jetstream.ConsumeErrHandler(func(jetstream.ConsumeContext, error) { l.noteLoss() }))
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-l.lost:
	}
	closed := consuming.Closed()
	consuming.Stop()
	<-closed
	return nil
}

// open drops a message that proves no sender.
func (l *Link) open(data []byte, handle Handler) error {
	var signed credentials.Signed
	var from string
	err := msgpack.Unmarshal(data, &signed)
	if err == nil {
		from, err = l.self.Verify(signed)
	}
	if err != nil {
		l.warn("dropped a message: %v", err)
		return nil
	}
	return handle(from, signed.Body)
}

// Close sends what is still buffered, if it can, and disconnects.
func (l *Link) Close() {
	_ = l.conn.FlushTimeout(retryPause)
	l.conn.Close()
}
