package api

import (
	"github.com/runtimehost/runtime-host/internal/host/registry"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/server"
)

// pageSessions bounds the memory of a page, for which each summary is unpacked.
const pageSessions = 500

func (a *API) serveLists() {
	serve(a, protocol.OpSessionList, func(call *server.Call, in *protocol.SessionListInput) {
		call.ReplyLater(func() (any, error) {
			paged := in.Limit > 0 || in.AfterSessionID != ""
			page, more, err := listSessions(a.sessions, in, paged, func(s protocol.Summary) protocol.Session { return s.Session })
			return protocol.SessionListResult{Sessions: page, More: more}, err
		})
	})
	serve(a, protocol.OpHostSummaries, func(call *server.Call, in *protocol.SessionListInput) {
		call.ReplyLater(func() (any, error) {
			page, more, err := listSessions(a.sessions, in, true, wholeSummary)
			return protocol.HostSummariesResult{Sessions: page, More: more}, err
		})
	})
}

func wholeSummary(s protocol.Summary) protocol.Summary { return s }

// listSessions returns a page of what show makes of each session. Unless paged, it returns all or refuses.
func listSessions[T any](sessions *registry.Registry, in *protocol.SessionListInput, paged bool, show func(protocol.Summary) T) (page []T, more bool, err error) {
	summaries, err := sessions.SummariesAfter(in.AfterSessionID)
	if err != nil {
		return nil, false, err
	}
	space := room{left: frameBytes}
	if paged {
		space.left = pageBytes
	}
	for summary := range summaries {
		if in.Limit > 0 && len(page) == in.Limit || paged && len(page) == pageSessions {
			return page, true, nil
		}
		if in.Details {
			if summary, err = sessions.Details(summary); err != nil {
				return nil, false, err
			}
		}
		item := show(summary)
		switch fits := space.take(&item); {
		case !fits && !paged:
			return nil, false, protocol.Errorf(protocol.ErrLimitExceeded, "the list of sessions passes the limit of a frame, 16 MiB; give a limit to get it in pages, or update the client")
		case !fits && len(page) > 0:
			return page, true, nil
		}
		page = append(page, item)
	}
	return page, false, nil
}
