// Package agentcmd has the commands that list coding agents and answer their requests for permission.
package agentcmd

import "github.com/runtimehost/runtime-host/internal/front/cli/internal/app"

// Commands lists the commands of this group.
var Commands = []app.Command{
	{Path: "agents", Build: agentsCommand},
	{Path: "approve", Build: approveCommand},
	{Path: "deny", Build: denyCommand},
}
