package app

import (
	"fmt"
	"strings"

	"github.com/runtimehost/runtime-host/internal/inherited"
	"github.com/runtimehost/runtime-host/protocol"
)

// InheritedRemark names the restrictions beyond expected that a host passes to its jobs. It is empty if there are none.
func InheritedRemark(host protocol.Accepted, expected inherited.Restrictions) string {
	var under []string
	if host.Nice > max(expected.Nice, 0) {
		under = append(under, fmt.Sprintf("nice %d (a lower priority)", host.Nice))
	}
	if host.NoNewPrivs && !expected.NoNewPrivs {
		under = append(under, "no_new_privs (sudo can't work)")
	}
	if under == nil {
		return ""
	}
	return "the host was started under " + strings.Join(under, " and ") + ", and passes that to every job"
}

// StartAfresh is the command line that rids the host of what it inherited. A restart would not: it is the same process.
func (a *App) StartAfresh() string {
	return a.CommandLine("shutdown") + " && " + a.CommandLine("start")
}
