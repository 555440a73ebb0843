package hostcmd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/protocol"
)

func callCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call OPERATION [JSON]",
		Short: "Call any operation of the protocol, and print its result",
		Long: `Call any operation of the protocol, and print its result as JSON. The epoch is
filled in, and so is a mutation's id if it is absent. A JSON of - is read from
stdin.`,
		Example: `  runtime-host call host.status
  runtime-host call session.query '{"name":"build"}'`,
		Args: app.Arguments("OPERATION", "[JSON]"),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			for _, op := range protocol.Operations() {
				if len(args) == 0 {
					names = append(names, op.Name)
				}
			}
			slices.Sort(names)
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			input, err := callInput(a, args[1:])
			if err != nil {
				return err
			}
			c, err := connect.OrStart(cmd.Context(), a)
			if err != nil {
				return err
			}
			defer c.Close()
			result, err := c.Call(cmd.Context(), args[0], input)
			if err != nil {
				return err
			}
			return a.PrintJSON(result)
		},
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	cmd.Flag("json").Hidden = true // it prints nothing else, but scripts pass the flag by habit
	return cmd
}

func callInput(a *app.App, args []string) (input json.RawMessage, err error) {
	if len(args) == 0 {
		return nil, nil
	}
	if input = []byte(args[0]); args[0] == "-" {
		if input, err = io.ReadAll(io.LimitReader(a.Stdin, protocol.MaxFrameBytes+1)); err != nil {
			return nil, fmt.Errorf("reading the input from stdin: %w", err)
		}
	}
	if len(input) > protocol.MaxFrameBytes {
		return nil, fmt.Errorf("stdin holds more than a request's limit of 16 MiB; send less at a time")
	}
	if input = bytes.TrimSpace(bytes.TrimPrefix(input, []byte("\ufeff"))); len(input) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(input, new(json.RawMessage)); err != nil {
		return nil, app.Usagef(`the input is not JSON: %v; write an object in single quotes, such as '{"name":"build"}'`, err)
	}
	return input, nil
}
