package client

import "github.com/runtimehost/runtime-host/internal/hold"

// HoldPolicy says for how long a host that the client starts is kept from starting turns, so
// that the client can first take work away. No host waits for longer than about 10 seconds.
type HoldPolicy int

// The hold policies.
const (
	// HoldBriefly holds while a call that takes work away is unanswered, and then until
	// the client brings work or waits for some, has been quiet for a moment, or is closed.
	HoldBriefly HoldPolicy = iota
	// HoldUntilRelease is HoldBriefly with a [Client.Hold] from the start.
	HoldUntilRelease
	// HoldNever holds only between [Client.Hold] and [Client.Release].
	HoldNever
)

// Hold keeps any host that the client starts from starting turns until [Client.Release] or Close,
// whatever is called meanwhile. Calls of it nest. It does nothing to a host that runs turns
// already, nor over a [Options.Command], whose other end holds briefly by itself.
func (c *Client) Hold() { c.hold.Hold() }

// Release undoes one [Client.Hold]. With none left, the host goes on once the calls that take work away are answered.
func (c *Client) Release() { c.hold.Release() }

func newHold(opts *Options) *hold.Hold {
	h := hold.New(opts.Root, opts.Hold != HoldNever)
	if opts.Hold == HoldUntilRelease {
		h.Hold()
	}
	return h
}
