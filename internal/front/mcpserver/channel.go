package mcpserver

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/runtimehost/runtime-host/protocol"
)

func (a *agent) addChannelTools(s *mcp.Server) {
	addTool(s, "channel_create", adds, "Open a channel with other agents: a shared history with a rule about who posts when. They hear of it with its first post, which is yours to make.", a.createChannel)
	addTool(s, "channel_post", adds, "Post in one of your channels. The others get the post as mail, and their answers come to you as mail. To answer a mail that has a channelId, post there.", a.post)
	addTool(s, "channel_read", reads, "Read the history of one of your channels, oldest first. If `more` is true, call it again with the last seq as afterSeq.", a.readChannel)
	addTool(s, "channel_close", ends, "Close one of your channels, for everyone and for good. Its history stays readable.", a.closeChannel)
	addTool(s, "channel_list", reads, "List the channels in which you take part, newest first.", a.listChannels)
}

type channelView struct {
	ChannelID    string                `json:"channelId"`
	Kind         protocol.ChannelKind  `json:"kind"`
	State        protocol.ChannelState `json:"state"`
	Reason       string                `json:"reason,omitzero"`
	Participants []string              `json:"participants"`
	Posts        int64                 `json:"posts"`
	ExpiresAt    time.Time             `json:"expiresAt,omitzero"`
}

func viewChannel(c protocol.Channel, names names) channelView {
	return channelView{c.ChannelID, c.Kind, c.State, shorten(c.Reason, lineBytes), names.ofAll(c.Participants), c.LastSeq, c.ExpiresAt}
}

func (a *agent) showChannel(ctx context.Context, channel protocol.Channel, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return viewChannel(channel, a.names(ctx)), nil
}

type channelInput struct {
	Kind         protocol.ChannelKind `json:"kind" jsonschema:"conversation: two agents, and either posts at any time. consulting: you ask once, the other answers once, and it closes. discussion: two or more, in turn, you first and then in the order given."`
	Participants []string             `json:"participants" jsonschema:"The names or ids of the others."`
	TTLSeconds   uint32               `json:"ttlSeconds,omitempty" jsonschema:"After this long it expires. By default it never does."`
}

func (a *agent) createChannel(ctx context.Context, in channelInput) (any, error) {
	channel, err := a.host.CreateChannel(ctx, protocol.ChannelCreateInput{
		ChannelID: newID("channel"), Creator: a.id, Kind: in.Kind, Participants: in.Participants, TTLMs: int64(in.TTLSeconds) * 1000})
	return a.showChannel(ctx, channel, err)
}

type postInput struct {
	ChannelID string   `json:"channelId"`
	Text      string   `json:"text"`
	Audience  []string `json:"audience,omitempty" jsonschema:"Who gets it as mail; by default, all the others. Every participant can read it in the history."`
}

func (a *agent) post(ctx context.Context, in postInput) (any, error) {
	post, err := a.host.PostToChannel(ctx, protocol.ChannelPostInput{
		EnvelopeID: newID("post"), ChannelID: in.ChannelID, From: a.id, Text: in.Text, Audience: orDefault(in.Audience)})
	return object{"seq": post.Seq}, err
}

// ownChannel reads a channel, if the agent takes part in it.
func (a *agent) ownChannel(ctx context.Context, in protocol.ChannelReadInput) (protocol.ChannelReadResult, error) {
	read, err := a.host.ReadChannel(ctx, in)
	if err == nil && !slices.Contains(read.Channel.Participants, a.id) {
		err = denied("you take no part in the channel %s; channel_list shows yours", in.ChannelID)
	}
	return read, err
}

type readInput struct {
	ChannelID string `json:"channelId"`
	AfterSeq  uint32 `json:"afterSeq,omitempty" jsonschema:"Start after the post with this seq."`
}

func (a *agent) readChannel(ctx context.Context, in readInput) (any, error) {
	read, err := a.ownChannel(ctx, protocol.ChannelReadInput{ChannelID: in.ChannelID, AfterSeq: int64(in.AfterSeq)})
	if err != nil {
		return nil, err
	}
	channel := viewChannel(read.Channel, a.names(ctx))
	p := newPage(channel)
	for _, post := range read.Envelopes {
		if !p.add(object{"seq": post.Seq, "from": cmp.Or(post.FromName, post.From), "at": post.At.Format(time.RFC3339), "text": shorten(post.Text, textBytes)}) {
			break
		}
	}
	return object{"channel": channel, "posts": p.items, "more": read.More || len(p.items) < len(read.Envelopes)}, nil
}

type closeInput struct {
	ChannelID string `json:"channelId"`
	Reason    string `json:"reason,omitempty"`
}

func (a *agent) closeChannel(ctx context.Context, in closeInput) (any, error) {
	if _, err := a.ownChannel(ctx, protocol.ChannelReadInput{ChannelID: in.ChannelID, Limit: 1}); err != nil {
		return nil, err
	}
	channel, err := a.host.CloseChannel(ctx, protocol.ChannelCloseInput{ChannelID: in.ChannelID, Reason: in.Reason})
	return a.showChannel(ctx, channel, err)
}

func (a *agent) listChannels(ctx context.Context, in listInput) (any, error) {
	var all []protocol.Channel
	for query := (protocol.ChannelListInput{Agent: a.id}); ; query.AfterChannelID = all[len(all)-1].ChannelID {
		list, err := a.host.ListChannels(ctx, query)
		if err != nil {
			return nil, err
		}
		if all = append(all, list.Channels...); !list.More || len(list.Channels) == 0 {
			break
		}
	}
	slices.Reverse(all)
	names := a.names(ctx)
	return listed(object{}, "channels", all, in.Skip, func(c protocol.Channel) any { return viewChannel(c, names) }), nil
}
