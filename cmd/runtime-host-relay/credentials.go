package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/relay/credentials"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

func credentialsCommand() *cobra.Command {
	var servers bool
	cmd := &cobra.Command{
		Use:   "credentials DIR MACHINE...",
		Short: "Make a secret file for each machine",
		Long: `Make DIR/MACHINE.pem for each machine. Copy each file to its machine, and to no
other: whoever has it can pass for that machine.

A new DIR is a new group, whose first machine is the one that may embed the
server. DIR/authority.pem is needed only to add machines, by this same command.`,
		Example: `  runtime-host-relay credentials keys laptop box2 box3
  runtime-host-relay credentials keys box4`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("give a directory and the machines' names, as in: runtime-host-relay credentials keys laptop box2")
			}
			issued, err := credentials.Issue(args[0], args[1:], servers)
			for _, i := range issued {
				role := ""
				if i.Server {
					role = ", which may embed the server"
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s is for %s%s\n", termtext.Line(i.Path), i.Machine, role)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&servers, "server", false, "let each of these machines embed the server")
	return cmd
}
