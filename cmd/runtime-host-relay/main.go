// Command runtime-host-relay lets a job's workers be on other machines. One runs beside each host.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/buildinfo"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

func main() {
	ends := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		ends = append(ends, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), ends...)
	context.AfterFunc(ctx, stop) // a second signal ends it at once
	root := &cobra.Command{
		Use:   "runtime-host-relay",
		Short: "Let a job's workers be on other machines",
		Long: `Let a job's workers be on other machines. One relay runs beside each host. A
session that box2 offers appears on the coordinator's host as box2/NAME.`,
		Example: `  runtime-host-relay credentials keys laptop box2   # then copy box2.pem to box2
  runtime-host-relay run keys/laptop.pem --listen 0.0.0.0 --use box2
  runtime-host-relay run box2.pem --join laptop.local --offer builder --trust laptop`,
		Version: buildinfo.Version, SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(credentialsCommand(), runCommand())
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "runtime-host-relay:", termtext.Line(err.Error()))
		os.Exit(1)
	}
}
