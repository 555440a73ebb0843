package client

import (
	"context"
	"encoding/base64"

	"github.com/runtimehost/runtime-host/protocol"
)

// ReadConversation returns a page of turns, ready to draw. See also [Client.SubscribeConversation].
func (c *Client) ReadConversation(ctx context.Context, input protocol.ConversationReadInput) (protocol.ConversationReadResult, error) {
	return Do(ctx, c, protocol.OpConversationRead, input)
}

// PutBlob keeps a file of up to 10 MiB with a session, for an attachment of the kind [protocol.RefBlob].
func (c *Client) PutBlob(ctx context.Context, sessionID string, data []byte) (protocol.BlobPutResult, error) {
	return Do(ctx, c, protocol.OpBlobPut, protocol.BlobPutInput{SessionID: sessionID, Base64: base64.StdEncoding.EncodeToString(data)})
}

// GetBlob returns a file that [Client.PutBlob] kept.
func (c *Client) GetBlob(ctx context.Context, sessionID, blobID string) ([]byte, error) {
	result, err := Do(ctx, c, protocol.OpBlobGet, protocol.BlobGetInput{SessionID: sessionID, BlobID: blobID})
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(result.Base64)
}

// ListBackends returns the agents that the host knows by name, and says which are installed.
func (c *Client) ListBackends(ctx context.Context, input protocol.BackendListInput) ([]protocol.KnownAgent, error) {
	result, err := Do(ctx, c, protocol.OpBackendList, input)
	return result.Agents, err
}

// ProbeBackend starts an agent, only to hear what it offers.
func (c *Client) ProbeBackend(ctx context.Context, input protocol.BackendProbeInput) (protocol.BackendProbeResult, error) {
	return Do(ctx, c, protocol.OpBackendProbe, input)
}
