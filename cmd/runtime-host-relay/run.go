package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/relay"
	"github.com/runtimehost/runtime-host/internal/front/relay/broker"
	"github.com/runtimehost/runtime-host/internal/front/relay/credentials"
)

type runFlags struct {
	relay.Options
	listen, store, join           string
	nats, natsCredentials, natsCA string
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run the relay of the machine whose credentials are in FILE",
		Long: `Run the relay of the machine whose credentials are in FILE, until it is stopped.
It starts the root's host if none lives.

With neither --join nor --nats it embeds the server that all relays connect to.
With neither --use nor --offer it is only that server.`,
		Example: `  runtime-host-relay run laptop.pem --listen 0.0.0.0 --use box2,box3
  runtime-host-relay run box2.pem --join laptop.local --offer builder --trust laptop
  runtime-host-relay run box3.pem --nats tls://nats1:4222 --offer builder --trust laptop`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one file, with this machine's credentials; 'runtime-host-relay credentials' makes it")
			}
			self, err := credentials.Load(args[0])
			if err != nil {
				return err
			}
			if err := f.check(self.Name); err != nil {
				return err
			}
			f.Machine, f.Log = self.Name, relay.NewLog(cmd.ErrOrStderr())
			if err := f.run(cmd.Context(), self, cmd.OutOrStdout()); cmd.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.Use, "use", nil, "show here the workers that these `MACHINES` offer")
	flags.StringArrayVar(&f.Offer, "offer", nil, "offer this `SESSION` as a worker; may be repeated")
	flags.StringSliceVar(&f.Trust, "trust", nil, "let these `MACHINES` run commands in the offered sessions")
	flags.StringVar(&f.Host.Root, "root", "", "the host's `DIR` (default: as for runtime-host)")
	flags.DurationVar(&f.UnreachableAfter, "unreachable-after", 10*time.Second, "call a machine unreachable after this `TIME` of silence")
	flags.StringVar(&f.listen, "listen", "", fmt.Sprintf("the embedded server's `ADDRESS` (default 127.0.0.1:%d)", broker.DefaultPort))
	flags.StringVar(&f.store, "store", "", "the `DIR` of its messages (default: in the user's cache)")
	flags.StringVar(&f.join, "join", "", "connect to the server that the relay at `HOST[:PORT]` embeds")
	flags.StringVar(&f.nats, "nats", "", "connect to a NATS server or cluster at these `URLS`")
	flags.StringVar(&f.natsCredentials, "nats-credentials", "", "that server's credentials `FILE` for this user")
	flags.StringVar(&f.natsCA, "nats-ca", "", "the `FILE` of the authority that signed its certificate")
	return cmd
}

func (f *runFlags) check(self string) (err error) {
	for _, machines := range [][]string{f.Use, f.Trust} {
		for i := range machines {
			if machines[i], err = credentials.ParseName(machines[i]); err != nil {
				return err
			} else if machines[i] == self {
				return fmt.Errorf("these are the credentials of %s itself; --use and --trust name other machines", self)
			}
		}
	}
	switch embeds := f.join == "" && f.nats == ""; {
	case f.join != "" && f.nats != "":
		return errors.New("--join and --nats both name the server; keep one")
	case !embeds && (f.listen != "" || f.store != ""):
		return errors.New("--listen and --store are for the relay that embeds the server; leave them out beside --join or --nats")
	case f.nats == "" && (f.natsCredentials != "" || f.natsCA != ""):
		return errors.New("--nats-credentials and --nats-ca are for a server of your own; add --nats URL")
	case len(f.Offer) > 0 && len(f.Trust) == 0:
		return errors.New("--offer needs --trust MACHINE, to say who may run commands here")
	case len(f.Trust) > 0 && len(f.Offer) == 0:
		return errors.New("--trust needs --offer SESSION, to say where the commands may run")
	case !embeds && len(f.Offer)+len(f.Use) == 0:
		return errors.New("there is nothing to relay; give --use MACHINE on the coordinator, or --offer SESSION --trust MACHINE on a worker's machine")
	case f.UnreachableAfter < 2*relay.PresenceInterval:
		return fmt.Errorf("--unreachable-after is %v, and a relay speaks once a second; give at least 2s", f.UnreachableAfter)
	}
	return nil
}

func (f *runFlags) run(ctx context.Context, self *credentials.Machine, out io.Writer) (err error) {
	var target broker.Target
	switch {
	case f.nats != "":
		target, err = broker.External(f.nats, f.natsCredentials, f.natsCA)
	case f.join != "":
		target, err = broker.Embedded(self, f.join)
	default:
		return f.runWithServer(ctx, self, out)
	}
	if err != nil {
		return err
	}
	if f.Link, err = broker.Connect(ctx, self, target, f.Log.Warnf); err != nil {
		return err
	}
	defer f.Link.Close()
	fmt.Fprintln(out, self.Name, "is connected to", target)
	f.Host.Binary = hostBinary()
	return relay.Run(ctx, f.Options)
}

func (f *runFlags) runWithServer(ctx context.Context, self *credentials.Machine, out io.Writer) error {
	if f.store == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w; give --store a directory for the server's messages", err)
		}
		f.store = filepath.Join(cache, "runtime-host-relay")
	}
	server, err := broker.Listen(self, cmp.Or(f.listen, "127.0.0.1"), f.store, f.Log.Warnf)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "listening on", server.Address())
	if len(f.Offer)+len(f.Use) == 0 {
		return server.Run(ctx)
	}
	// Either ends the other, and the server outlasts the relay's last words.
	relaying, stopRelay := context.WithCancel(ctx)
	serving, stopServer := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error)
	go func() {
		err := server.Run(serving)
		stopRelay()
		served <- err
	}()
	f.join = dialable(server.Address())
	err = f.run(relaying, self, out)
	stopServer()
	return cmp.Or(<-served, err)
}

// dialable turns an address that means all of this machine's into loopback.
func dialable(address string) string {
	if host, port, _ := net.SplitHostPort(address); net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}

// hostBinary is the runtime-host that came in the same archive. Empty means the one on PATH.
func hostBinary() string {
	self, _ := os.Executable()
	path, _ := exec.LookPath(filepath.Join(filepath.Dir(self), "runtime-host"))
	return path
}
