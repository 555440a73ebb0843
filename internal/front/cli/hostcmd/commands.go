// Package hostcmd has the commands that start, inspect, replace and end a host, and those about the binary itself.
package hostcmd

import "github.com/runtimehost/runtime-host/internal/front/cli/internal/app"

// Commands lists the commands of this group.
var Commands = []app.Command{
	{Path: "call", Build: callCommand},
	{Path: "completion", Build: completionCommand},
	{Path: "restart", Build: restartCommand},
	{Path: "serve", Build: serveCommand},
	{Path: "shutdown", Build: shutdownCommand},
	{Path: "start", Build: startCommand},
	{Path: "status", Build: statusCommand},
	{Path: "stdio", Build: stdioCommand},
	{Path: "version", Build: versionCommand},
}
