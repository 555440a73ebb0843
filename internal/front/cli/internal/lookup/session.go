package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/protocol"
)

// Session finds a session by its name, its id, or the start of its id. It finds damaged sessions too.
func Session(ctx context.Context, a *app.App, src source.Source, ref string) (protocol.Session, error) {
	if _, live := src.(source.Host); live {
		// A list would cost as much as the root has sessions.
		if snapshot, err := src.Snapshot(ctx, ExactQuery(ref)); err == nil {
			return snapshot.Session, nil
		}
	}
	sessions, err := src.Sessions(ctx)
	if err != nil {
		return protocol.Session{}, err
	}
	return SessionAmong(a, sessions, ref)
}

// SessionOnHost is [Session] for a command that has a client.
func SessionOnHost(ctx context.Context, a *app.App, c *client.Client, ref string) (protocol.Session, error) {
	return Session(ctx, a, source.Host{Client: c}, ref)
}

// ExactQuery is the query for a whole name or id. It leaves out the queue, which may be long.
func ExactQuery(ref string) protocol.SessionQueryInput {
	if protocol.IsUUID(ref) {
		return protocol.SessionQueryInput{SessionID: strings.ToLower(ref), OmitQueue: true}
	}
	return protocol.SessionQueryInput{Name: ref, OmitQueue: true}
}

// SessionAmong is [Session] in a list that is at hand.
func SessionAmong(a *app.App, sessions []protocol.Session, ref string) (protocol.Session, error) {
	if at := slices.IndexFunc(sessions, func(s protocol.Session) bool { return s.Name == ref }); at >= 0 {
		return sessions[at], nil
	}
	if len(ref) >= ShortestPrefix {
		session, err := ByPrefix(sessions, func(s protocol.Session) string { return s.SessionID }, "session", ref)
		if !errors.Is(err, protocol.ErrNotFound) {
			return session, err
		}
	}
	advice := fmt.Sprintf("'%s' lists them", a.CommandLine("session", "list"))
	if at := slices.IndexFunc(sessions, func(s protocol.Session) bool { return strings.EqualFold(s.Name, strings.TrimSpace(ref)) }); at >= 0 {
		advice = fmt.Sprintf("did you mean %q?", sessions[at].Name)
	}
	return protocol.Session{}, NotFound("there is no session %q; %s", ref, advice)
}

// WithoutArchived leaves out the archived sessions, and counts them.
func WithoutArchived(summaries []protocol.Summary) (rest []protocol.Summary, archived int) {
	rest = slices.DeleteFunc(slices.Clone(summaries), func(s protocol.Summary) bool { return s.Session.Archived })
	return rest, len(summaries) - len(rest)
}
