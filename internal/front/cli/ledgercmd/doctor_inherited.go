package ledgercmd

import (
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/inherited"
	"github.com/runtimehost/runtime-host/protocol"
)

// checkInherited tells of the restrictions that every job gets, and of the way out if this shell has one.
func (d *diagnosis) checkInherited(a *app.App, host protocol.Accepted) {
	if remark := app.InheritedRemark(host, inherited.Restrictions{}); remark != "" {
		d.Notes = append(d.Notes, remark)
	}
	if app.InheritedRemark(host, inherited.Own()) != "" {
		d.advise("To run jobs as this shell would, start the host from here once no turn is on.", a.StartAfresh())
	}
}
