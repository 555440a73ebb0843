package state

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// ActiveChannel is a channel that takes posts, unless its time is up.
type ActiveChannel struct {
	protocol.Channel
	// LastFrom posted last.
	LastFrom string `json:"lastFrom,omitzero"`
}

// Post is what an envelope adds to its event's sender and text.
type Post struct {
	EnvelopeID string   `json:"envelopeId"`
	ChannelID  string   `json:"channelId"`
	Seq        int64    `json:"seq"`
	Audience   []string `json:"audience,omitzero"`
}

// Envelope is the post that an event records.
func (e *Event) Envelope() protocol.Envelope {
	return protocol.Envelope{
		EnvelopeID: e.Post.EnvelopeID, ChannelID: e.Post.ChannelID, Seq: e.Post.Seq,
		From: e.From, FromName: e.FromName, Audience: e.Post.Audience, Text: e.Text, At: e.At,
	}
}

func (s *State) applyToChannel(e *Event) {
	id := e.ChannelID()
	switch c, active := s.Channels[id]; {
	case e.Type == ChannelCreated:
		s.Channels[id] = ActiveChannel{Channel: *e.Channel}
		s.ChannelNumbers.add(e.Number)
	case e.Channel != nil:
		delete(s.Channels, id)
	case active:
		c.LastSeq, c.LastFrom = e.Post.Seq, e.From
		s.Channels[id] = c
	}
}

const channelHint = "channel.list shows those that exist"

// Channel returns a channel as it is at a time. Its expiry needs no event to
// show, since a timer is late after the machine has slept.
func (v *View) Channel(id string, now time.Time) (protocol.Channel, error) {
	if c, active := v.Channels[id]; active {
		if !c.ExpiresAt.IsZero() && !now.Before(c.ExpiresAt) {
			c.State = protocol.ChannelExpired
		}
		return c.Channel, nil
	}
	history, err := v.history(channelKey(id), "channel", id, channelHint)
	if err != nil {
		return protocol.Channel{}, err
	}
	return *history[len(history)-1].Channel, nil
}

// CreateChannel is channel.create.
func (s *Step) CreateChannel(in *protocol.ChannelCreateInput) (*Event, error) {
	if len(in.Participants) >= protocol.MaxParticipants {
		return nil, protocol.Errorf(protocol.ErrLimitExceeded, "participants lists %d agents, and a channel holds %d with its creator; list fewer", len(in.Participants), protocol.MaxParticipants)
	}
	agents := make([]protocol.Session, 1+len(in.Participants))
	for i, ref := range append([]string{in.Creator}, in.Participants...) {
		var err error
		if agents[i], err = s.Agent(ref); err != nil {
			return nil, err
		}
	}
	switch {
	case !slices.Contains(in.Kind.Values(), in.Kind):
		return nil, protocol.Errorf(protocol.ErrNotFound, "there is no kind of channel %.140q; use conversation, consulting or discussion", in.Kind)
	case len(agents) == 1:
		return nil, protocol.Errorf(protocol.ErrInvalidRequest, "participants is empty; list the agents besides the creator")
	case len(agents) > 2 && in.Kind != protocol.ChannelDiscussion:
		return nil, protocol.Errorf(protocol.ErrInvalidRequest, "participants lists %d agents, and a %s channel has one besides the creator; list one, or start a discussion", len(in.Participants), in.Kind)
	}
	c := &protocol.Channel{ChannelID: in.ChannelID, Kind: in.Kind, State: protocol.ChannelActive, CreatedAt: s.Now}
	for _, agent := range agents {
		if slices.Contains(c.Participants, agent.SessionID) {
			return nil, protocol.Errorf(protocol.ErrInvalidRequest, "participants has %s twice, counting the creator; list each of the others once", label(agent))
		}
		c.Participants = append(c.Participants, agent.SessionID)
	}
	for _, other := range agents[1:] {
		if err := s.checkAccess(agents[0], other); err != nil {
			return nil, err
		}
	}
	if in.TTLMs > 0 {
		c.ExpiresAt = s.Now.Add(protocol.Millis(in.TTLMs))
	}
	return &Event{Type: ChannelCreated, Number: s.ChannelNumbers.Last + 1, Channel: c}, nil
}

// Post is channel.post. The order of its checks is part of the protocol.
func (s *Step) Post(in *protocol.ChannelPostInput) (*Event, error) {
	from, err := s.Agent(in.From)
	if err != nil {
		return nil, err
	}
	if err := s.checkAudience(from, in.Audience); err != nil {
		return nil, err
	}
	c, err := s.Channel(in.ChannelID, s.Now)
	switch {
	case err != nil:
		return nil, err
	case c.State != protocol.ChannelActive:
		return nil, protocol.Errorf(protocol.ErrChannelClosed, "the channel %s is %s; create a new one", c.ChannelID, c.State)
	case !slices.Contains(c.Participants, from.SessionID):
		return nil, protocol.Errorf(protocol.ErrAccessDenied, "%s takes no part in the channel %s; create one in which it does", label(from), c.ChannelID)
	}
	audience, readers, err := s.audience(c, from, in.Audience)
	if err = cmp.Or(err, s.checkTurn(s.Channels[c.ChannelID], from)); err != nil {
		return nil, err
	}
	e := s.newSendEvent(ChannelPosted, from, in.Text)
	for _, reader := range readers {
		if err := s.checkRoom(reader, mailboxOf(reader)); err != nil {
			return nil, err
		}
		s.addReader(e, s.NewID(), reader, mailboxOf(reader))
	}
	c.LastSeq++
	e.Post = &Post{EnvelopeID: in.EnvelopeID, ChannelID: c.ChannelID, Seq: c.LastSeq, Audience: audience}
	if c.Kind == protocol.ChannelConsulting && c.LastSeq == 2 {
		c.State, c.Reason = protocol.ChannelClosed, "answered"
		e.Channel = &c
	}
	return e, nil
}

func (s *Step) checkAudience(from protocol.Session, given []string) error {
	if len(given) > protocol.MaxParticipants {
		return protocol.Errorf(protocol.ErrLimitExceeded, "audience lists %d agents, and a channel holds %d; list each once", len(given), protocol.MaxParticipants)
	}
	for _, ref := range given {
		to, found, err := s.findAgent(ref)
		if found {
			err = checkOutbound(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// audience returns the ids of an audience, if one is given, and the agents that get mail.
func (s *Step) audience(c protocol.Channel, from protocol.Session, given []string) (ids []string, readers []protocol.Session, err error) {
	refs := given
	if given == nil {
		refs = slices.DeleteFunc(slices.Clone(c.Participants), func(id string) bool { return id == from.SessionID })
	}
	ids = []string{}
	for _, ref := range refs {
		to, err := s.Agent(ref)
		switch id := strings.ToLower(ref); {
		case errors.Is(err, protocol.ErrNotFound) && slices.Contains(c.Participants, id): // it has left
			to.SessionID = id
		case err != nil:
			return nil, nil, err
		case !slices.Contains(c.Participants, to.SessionID):
			return nil, nil, protocol.Errorf(protocol.ErrInvalidRequest, "audience has %s, which takes no part in the channel %s; leave it out", label(to), c.ChannelID)
		case !slices.Contains(ids, to.SessionID):
			if err := s.checkAccess(from, to); err != nil {
				return nil, nil, err
			}
			readers = append(readers, to)
		}
		if !slices.Contains(ids, to.SessionID) {
			ids = append(ids, to.SessionID)
		}
	}
	if given == nil {
		ids = nil
	}
	return ids, readers, nil
}

func (s *Step) checkTurn(c ActiveChannel, from protocol.Session) error {
	if c.Kind == protocol.ChannelConversation {
		return nil
	}
	for at := slices.Index(c.Participants, c.LastFrom) + 1; ; at++ {
		id := c.Participants[at%len(c.Participants)]
		if id == from.SessionID {
			return nil
		}
		next, found, err := s.findAgent(id)
		if err != nil {
			return err
		}
		if next.SessionID = id; found || c.Kind == protocol.ChannelConsulting {
			return protocol.Errorf(protocol.ErrOutOfTurn, "it is the turn of %s in the channel %s; wait for its post", label(next), c.ChannelID)
		}
	}
}

// CloseChannel is channel.close. It also returns the channel as it leaves it.
func (s *Step) CloseChannel(in *protocol.ChannelCloseInput) (*Event, protocol.Channel, error) {
	c, err := s.Channel(in.ChannelID, s.Now)
	if err != nil || c.State != protocol.ChannelActive {
		return nil, c, err
	}
	c.State, c.Reason = protocol.ChannelClosed, in.Reason
	return &Event{Type: ChannelEnded, Channel: &c}, c, nil
}

// Expire ends a channel whose time is up.
func (s *Step) Expire(id string) *Event {
	if _, active := s.Channels[id]; active {
		if c, _ := s.Channel(id, s.Now); c.State == protocol.ChannelExpired {
			return &Event{Type: ChannelEnded, Channel: &c}
		}
	}
	return nil
}

// ReadChannel is channel.read.
func (v *View) ReadChannel(in *protocol.ChannelReadInput, now time.Time) (page protocol.ChannelReadResult, err error) {
	if page.Channel, err = v.Channel(in.ChannelID, now); err != nil {
		return page, err
	}
	seq, limit := in.AfterSeq+1, min(cmp.Or(in.Limit, pageItems), pageItems)
	for size := 0; seq <= page.Channel.LastSeq && len(page.Envelopes) < limit && size < pageBytes; seq++ {
		v.pause()
		found, err := v.Find(postKey(in.ChannelID, seq))
		if err != nil {
			return page, err
		} else if len(found) == 0 {
			return page, errPruned("channel", in.ChannelID)
		}
		envelope := found[0].Envelope()
		page.Envelopes, size = append(page.Envelopes, envelope), size+len(envelope.Text)+idBytes*len(envelope.Audience)
	}
	page.More = seq <= page.Channel.LastSeq
	return page, nil
}

// idBytes is about what a session's id takes in a list.
const idBytes = 40

// ListChannels is channel.list. Unless empty, agent is an id.
func (v *View) ListChannels(agent, afterID string, now time.Time) (page protocol.ChannelListResult, err error) {
	after := int64(0)
	if afterID != "" {
		history, err := v.history(channelKey(afterID), "channel", afterID, channelHint)
		if err != nil {
			return page, err
		}
		after = history[0].Number
	}
	page.More, err = v.list(channelList, v.ChannelNumbers, after, func(created *Event) (int, error) {
		if agent != "" && !slices.Contains(created.Channel.Participants, agent) {
			return 0, nil
		}
		c, err := v.Channel(created.Channel.ChannelID, now)
		page.Channels = append(page.Channels, c)
		return idBytes * len(c.Participants), err
	})
	return page, err
}
