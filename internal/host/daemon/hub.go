package daemon

import (
	"github.com/runtimehost/runtime-host/internal/host/api"
	"github.com/runtimehost/runtime-host/internal/host/hub"
	"github.com/runtimehost/runtime-host/server"
)

func (d *daemon) wireHub(operations *api.API) {
	d.hub = hub.New(hub.Options{Sessions: d.sessions, MaxHops: *d.settings.MaxHops})
	operations.ServeHub(d.hub, func(id string) *server.Conn { return d.server.Conn(id) })
}
