package cli

import (
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/buildinfo"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskHost, "version", versionCommand) }

func versionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print this binary's version",
		Example: "  runtime-host version --json",
		RunE: func(*cobra.Command, []string) error {
			return a.printResult(struct {
				Version  string `json:"version"`
				Protocol int    `json:"protocol"`
			}{buildinfo.Version, protocol.Version}, "runtime-host %s", buildinfo.Version)
		},
	}
	a.jsonFlag(cmd)
	return cmd
}
