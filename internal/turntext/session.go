package turntext

import "github.com/runtimehost/runtime-host/protocol"

// SessionState is a session's state or, for an idle one that can take no work, the reason.
func SessionState(s protocol.Session) string {
	if s.State == protocol.StateIdle && s.Unavailable != "" {
		return s.Unavailable
	}
	return string(s.State)
}
