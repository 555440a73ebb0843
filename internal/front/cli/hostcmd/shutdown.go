package hostcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/child/survivor"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
)

// shutdownResult is what shutdown prints with --json.
type shutdownResult struct {
	WasRunning bool `json:"wasRunning"`
	// Survivors counts the commands, agents and hooks that were ended with no host.
	Survivors int `json:"survivors,omitzero"`
	// LaterWork counts the sessions with schedules, or with messages that wait for a time.
	LaterWork int `json:"laterWork,omitzero"`
}

func shutdownCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shutdown",
		Short: "Cancel the running turns, keep the queues and end the host",
		Long: `Cancel the running turns, keep the queues and end the host. It returns once the
host has let go of the root, and it is no failure if none is running.

With no host, it ends what has survived the last one, and returns once that is
gone. The next host records those turns as failed (host_restarted).`,
		Example: "  runtime-host shutdown",
		RunE: func(cmd *cobra.Command, _ []string) error {
			slow := time.AfterFunc(time.Second, func() { a.Notef("waiting for the host's turns and hooks to end") })
			defer slow.Stop()
			shutdown := shutdownHere
			if a.SSH != "" {
				shutdown = shutdownThere
			}
			result, err := shutdown(cmd.Context(), a)
			if err != nil {
				return err
			}
			if !result.WasRunning {
				a.Notef("%v", client.ErrNoHost)
			}
			if result.Survivors > 0 {
				a.Notef("ended %s of the last host", termtext.Count(result.Survivors, "survivor"))
			}
			if result.LaterWork > 0 {
				a.Notef("work is due later in %s, and runs only while a host does; '%s' starts one", termtext.Count(result.LaterWork, "session"), a.CommandLine("start"))
			}
			if !a.JSON {
				return nil
			}
			return a.PrintJSON(result)
		},
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}

// shutdownThere runs this command on the other machine, since no connection reaches a survivor.
func shutdownThere(ctx context.Context, a *app.App) (result shutdownResult, err error) {
	results, err := connect.RemoteList[shutdownResult](ctx, a, "shutdown")
	if err != nil {
		return result, fmt.Errorf("shutting down on %s: %w", a.SSH, err)
	}
	if len(results) > 0 {
		return results[0], nil
	}
	result.WasRunning, err = shutDownHost(ctx, a) // the login's key allows nothing but stdio
	return result, err
}

func shutdownHere(ctx context.Context, a *app.App) (result shutdownResult, err error) {
	root, err := a.RootDir()
	if err != nil {
		return result, err
	}
	defer func() { result.LaterWork = countLaterWork(ctx, a) }()
	for before := runningChildren(root); ; time.Sleep(20 * time.Millisecond) {
		wasRunning, err := shutDownHost(ctx, a)
		if result.WasRunning = result.WasRunning || wasRunning; err != nil {
			return result, err
		}
		left := runningChildren(root) // also of a host that died at the request
		if len(left) == 0 {
			return result, nil
		}
		lock, err := rootauth.Hold(root) // so that no host adopts them meanwhile
		if err == nil {
			ended, err := survivor.EndAll(ctx, root)
			result.Survivors = len(ended)
			return result, errors.Join(err, lock.Close())
		} else if !errors.Is(err, rootauth.ErrOwned) {
			return result, err
		}
		// A host that has started since is ended only if it has the earlier one's work.
		if !slices.ContainsFunc(left, func(pid int) bool { return slices.Contains(before, pid) }) {
			return result, nil
		}
	}
}

func shutDownHost(ctx context.Context, a *app.App) (wasRunning bool, err error) {
	c, err := connect.IfLive(ctx, a)
	if errors.Is(err, client.ErrNoHost) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer c.Close()
	return true, c.Shutdown(ctx)
}

func countLaterWork(ctx context.Context, a *app.App) (sessions int) {
	files, err := source.OpenFiles(a)
	if err != nil {
		return 0 // it is only for a remark
	}
	summaries, _ := files.Summaries(ctx)
	return len(slices.DeleteFunc(summaries, func(s protocol.Summary) bool { return !source.HasLaterWork(s) }))
}

func runningChildren(root string) (pids []int) {
	children, _ := survivor.List(root) // connecting says what is wrong with the root
	for _, child := range children {
		if child.Running {
			pids = append(pids, child.PID)
		}
	}
	return pids
}
