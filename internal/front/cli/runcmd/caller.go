package runcmd

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/compose"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/inherited"
	"github.com/runtimehost/runtime-host/protocol"
)

// streamChoice is --merge-streams.
type streamChoice struct {
	merge bool
	given func() bool
	// shown is true of run, whose own stdout and stderr decide if the flag doesn't.
	shown bool
}

func (o *streamChoice) addFlag(cmd *cobra.Command, shown bool) {
	usage := "keep the order of a command's stdout and stderr, and record both as stdout"
	if shown {
		usage += "; the default if yours are one file"
	}
	cmd.Flags().BoolVar(&o.merge, "merge-streams", false, usage)
	o.shown, o.given = shown, func() bool { return cmd.Flags().Changed("merge-streams") }
}

// asCaller has a message's turn run as it would in the caller's own shell, as far as the host can do that.
func (s *submission) asCaller(c *client.Client, session protocol.Session, message *protocol.SubmitInput) error {
	isCommand := session.Backend.Kind != protocol.BackendACP
	switch able := slices.Contains(c.Host().Features, protocol.FeatureRunOptions); {
	case s.streams.merge && !isCommand:
		return app.Usagef("--merge-streams is for a command, and %s is an agent's session", format.SessionLabel(session))
	case s.streams.merge && !able:
		return errors.New("the host is too old for --merge-streams; update it: " + s.CommandLine("restart"))
	case !able:
		return nil
	}
	message.MergeStreams = s.streams.merge || isCommand && s.streams.shown && !s.JSON && !s.streams.given() && areOneFile(s.Stdout, s.Stderr)
	message.Umask = compose.CallerUmask(s.App)
	return nil
}

// areOneFile is false of /dev/null, where no order is seen and the record is better off with two streams.
func areOneFile(a, b *os.File) bool {
	first, _ := a.Stat()
	second, _ := b.Stat()
	null, _ := os.Stat(os.DevNull)
	return os.SameFile(first, second) && !os.SameFile(first, null)
}

// noteInherited says if the job will run under a restriction that the caller is free of.
func (s *submission) noteInherited(host protocol.Accepted) {
	if s.quiet {
		return
	}
	var own inherited.Restrictions
	if s.SSH == "" && (host.Nice > 0 || host.NoNewPrivs) {
		own = inherited.Own()
	}
	if remark := app.InheritedRemark(host, own); remark != "" {
		s.Notef("%s; to end that, once no turn is on: %s", remark, s.StartAfresh())
	}
}
