package acpserver

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
)

func (s *server) setMode(r *request) error {
	var in struct{ ModeID string }
	open, now, err := s.readChoice(r, &in)
	if err != nil {
		return err
	}
	modes := agentOf(now).Modes
	if !slices.ContainsFunc(modes, func(mode protocol.Choice) bool { return mode.ID == in.ModeID }) {
		return invalid("modeId is %.200q; give one of the session's %d availableModes", in.ModeID, len(modes))
	}
	return open.choose(r, protocol.SessionUpdateInput{Mode: in.ModeID}, func(protocol.Session) object { return object{} })
}

func (s *server) setConfigOption(r *request) error {
	var in struct {
		ConfigID string
		Value    json.RawMessage
	}
	open, now, err := s.readChoice(r, &in)
	if err != nil {
		return err
	}
	options, config := optionsOffered(agentOf(now)), protocol.Config{in.ConfigID: in.Value}
	if _, err := protocol.FindConfigOption(options, in.ConfigID, config.Get(in.ConfigID)); err != nil {
		return invalid("%v", err)
	}
	update := protocol.SessionUpdateInput{Config: config}
	switch in.ConfigID {
	case mainOption(options, categoryMode):
		update = protocol.SessionUpdateInput{Mode: config.Get(in.ConfigID)}
	case mainOption(options, categoryModel):
		// The other options depend on the model, and a choice that it lacks would fail each turn.
		update = protocol.SessionUpdateInput{Model: config.Get(in.ConfigID), Config: protocol.Config{}}
		for id := range now.Config {
			if id != mainOption(options, categoryMode) {
				update.Config.Set(id, "")
			}
		}
	}
	return open.choose(r, update, func(session protocol.Session) object { return object{"configOptions": open.configOptions(session)} })
}

// readChoice decodes a request, and returns its open session and how the host has that now.
func (s *server) readChoice(r *request, params any) (open *session, now protocol.Session, err error) {
	if err = r.decode(params); err == nil {
		open, err = s.opened(r)
	}
	if err == nil {
		now, err = s.find(r)
	}
	return open, now, err
}

// choose answers from what the session has been shown up to, so that no later update is older than the answer.
func (s *session) choose(r *request, update protocol.SessionUpdateInput, result func(protocol.Session) object) error {
	update.SessionID, update.ApplyNow = s.id, true
	updated, err := s.host.UpdateSession(r.ctx, update)
	if err != nil {
		return err
	}
	if update.Model != "" && updated.State == protocol.StateParked && agentOf(updated).CanResume {
		// Only a live agent can say what options the model has. If it doesn't start, the next prompt says why.
		// A turn starts it anyway, and that turn's cancel must not wait behind this.
		_, _ = s.host.ReviveSession(r.ctx, protocol.SessionReviveInput{SessionID: s.id})
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	now := s.now().Session
	if now.Mode, now.Model, now.Config = updated.Mode, updated.Model, maps.Clone(updated.Config); update.Mode != "" {
		s.shown.mode = update.Mode
	}
	r.reply(result(now))
	return nil
}
