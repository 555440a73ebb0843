// Command scripted-agent is the agent of package acptest, for tests that aren't written in Go.
package main

import (
	"os"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
)

func main() { acptest.Run(os.Args[1:]) }
