// Package hubcmd has the commands for mail, channels, jobs and tasks, and the one that serves them over MCP.
package hubcmd

import (
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
)

// Commands lists the commands of this group.
var Commands = []app.Command{
	{Path: "channel", Build: channelCommand},
	{Path: "channel close", Build: channelCloseCommand},
	{Path: "channel create", Build: channelCreateCommand},
	{Path: "channel list", Build: channelListCommand},
	{Path: "channel post", Build: channelPostCommand},
	{Path: "channel read", Build: channelReadCommand},
	{Path: "hub", Build: hubCommand},
	{Path: "hub prune", Build: hubPruneCommand},
	{Path: "job", Build: jobCommand},
	{Path: "job cancel", Build: jobCancelCommand},
	{Path: "job create", Build: jobCreateCommand},
	{Path: "job list", Build: jobListCommand},
	{Path: "job output", Build: jobOutputCommand},
	{Path: "job run", Build: jobRunCommand},
	{Path: "job show", Build: jobShowCommand},
	{Path: "job update", Build: jobUpdateCommand},
	{Path: "job wait", Build: jobWaitCommand},
	{Path: "mail", Build: mailCommand},
	{Path: "mail ack", Build: mailAckCommand},
	{Path: "mail check", Build: mailCheckCommand},
	{Path: "mail send", Build: mailSendCommand},
	{Path: "mcp", Build: mcpCommand},
	{Path: "task", Build: taskCommand},
	{Path: "task abandon", Build: taskAbandonCommand},
	{Path: "task create", Build: taskCreateCommand},
	{Path: "task dispatch", Build: taskDispatchCommand},
	{Path: "task report", Build: taskReportCommand},
	{Path: "task show", Build: taskShowCommand},
}

func channelCommand(*app.App) *cobra.Command {
	return app.Parent(&cobra.Command{
		Use:   "channel COMMAND",
		Short: "Talk with agents, by rules of who posts when",
		Example: `  runtime-host channel create discussion ann bob --id design --as me
  runtime-host channel post design 'one table or two?' --as me
  runtime-host channel read design -f`,
	})
}

func hubCommand(*app.App) *cobra.Command {
	return app.Parent(&cobra.Command{
		Use:     "hub COMMAND",
		Short:   "Look after the log of mail, channels and jobs",
		Example: "  runtime-host hub prune --older-than 30d",
	})
}

func jobCommand(*app.App) *cobra.Command {
	return app.Parent(&cobra.Command{
		Use:   "job COMMAND",
		Short: "Run or coordinate a set of tasks",
		Example: `  runtime-host job run -j 4 < commands.txt
  runtime-host job create 'ship 1.2' --id release --as me
  runtime-host job show release
  runtime-host job wait release`,
	})
}

func mailCommand(*app.App) *cobra.Command {
	return app.Parent(&cobra.Command{
		Use:   "mail COMMAND",
		Short: "Write to an agent, and read your mail",
		Example: `  runtime-host mail send reviewer 'please look at the diff' --as me
  runtime-host mail check --as me`,
	})
}

func taskCommand(*app.App) *cobra.Command {
	return app.Parent(&cobra.Command{
		Use:   "task COMMAND",
		Short: "Hand out a job's work, and report on it",
		Example: `  runtime-host task create release 'make test' --id test
  runtime-host task dispatch test builder
  runtime-host task report completed 'all green'`,
	})
}
