package registry

import "slices"

// defaultBlockRecords weighs how well a block compresses against the cost of reading one record of it.
const defaultBlockRecords = 32

// rest notes that a session is idle, and packs the idle ones once they fill a block.
func (c *catalog) rest(sessionID string) {
	c.mu.Lock()
	if e := c.entries[sessionID]; e != nil && e.record != nil {
		c.resting[sessionID] = true
	}
	var full []*entry
	if len(c.resting) >= c.blockRecords {
		full = c.inOrder(c.resting)
		clear(c.resting)
	}
	c.mu.Unlock()
	if full != nil {
		c.pack(full, new(packer), new(unpacker))
	}
}

// pack moves records into one new block, but for those that change meanwhile.
func (c *catalog) pack(entries []*entry, p *packer, u *unpacker) {
	twins := make([]*entry, len(entries))
	for i, e := range entries {
		if text := u.text(e); text != nil {
			twins[i] = p.add(new(*e), text)
		}
	}
	p.finish()
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, e := range entries {
		if twins[i] != nil && c.entries[e.sessionID] == e {
			c.set(twins[i])
		}
	}
}

// repack makes new blocks once changes have scattered the list over too many. Those hold
// superseded records, and a listing must unpack one for every few sessions.
func (c *catalog) repack() {
	c.mu.Lock()
	packed := slices.DeleteFunc(slices.Clone(c.order), func(e *entry) bool { return e.block == nil })
	c.mu.Unlock()
	runs := 0
	for i, e := range packed {
		if i == 0 || e.block != packed[i-1].block {
			runs++
		}
	}
	if runs <= 4*(len(packed)/c.blockRecords+1) {
		return
	}
	var p packer
	var u unpacker
	for some := range slices.Chunk(packed, c.blockRecords) {
		c.pack(some, &p, &u)
		clear(some) // so that the old entries and blocks can go as the new ones come
	}
}
