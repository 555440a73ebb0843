package broker

import (
	"net"

	"github.com/nats-io/nats-server/v2/server"
)

// admission lets a machine write under its own name, and read what is for it.
type admission struct{ names }

func (a admission) Check(client server.ClientAuthentication) bool {
	state := client.GetTLSConnectionState()
	if state == nil { // the server's own client, inside this process
		_, overNetwork := client.RemoteAddress().(*net.TCPAddr)
		return client.RemoteAddress() != nil && !overNetwork
	}
	if len(state.VerifiedChains) == 0 {
		return false
	}
	machine := state.VerifiedChains[0][0].Subject.CommonName
	consumer := a.stream() + "." + machine
	client.RegisterUser(&server.User{Username: machine, Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Allow: []string{
			a.signal("*", machine), a.post("*", machine, "*"),
			"$JS.API.CONSUMER.CREATE." + consumer + "." + a.postsTo(machine), "$JS.API.CONSUMER.MSG.NEXT." + consumer,
			"$JS.ACK." + consumer + ".>", "$JS.ACK.*.*." + consumer + ".>",
		}},
		Subscribe: &server.SubjectPermission{Allow: []string{a.signal(machine, "*"), a.inbox(machine) + ".>"}},
	}})
	return true
}
