package registry

import (
	"errors"
	"slices"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/registry/catalogfile"
)

const (
	// saveCatalogAfter spaces out the writes of the catalog's file.
	saveCatalogAfter = 3 * time.Second
	// smallCatalogBlocks is the size up to which it costs little to write the file whole.
	smallCatalogBlocks = 8
)

// read returns the file's last record for each of some sorted ids, or nil, and whether
// it names other sessions too. No record is checked against its ledger yet.
func (c *catalog) read(ids []string) (entries []*entry, hasOthers bool) {
	c.saving.Lock()
	defer c.saving.Unlock()
	entries = make([]*entry, len(ids))
	var p packer
	c.file.Read(func(text []byte) {
		e, err := outline(text)
		if err != nil {
			return
		}
		at, found := slices.BinarySearch(ids, e.sessionID)
		if hasOthers = hasOthers || !found; !found {
			return
		}
		e.sessionID = ids[at] // one copy is enough
		if entries[at] = p.add(e, text); int(p.records) == c.blockRecords {
			p.finish()
		}
	})
	p.finish()
	return entries, hasOthers
}

func (g *Registry) saveCatalogSoon() {
	c := &g.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	if (len(c.unsaved) > 0 || c.hasRemoved) && !c.armed {
		c.armed = true
		g.Host.After(saveCatalogAfter, func() {
			if !g.isClosing() {
				c.repack()
				g.saveCatalog(false)
			}
		})
	}
}

// saveCatalog appends what has changed. It writes the file whole once half of it is superseded, which adds
// a constant to the cost of a change. That also takes out removed sessions: at once if it is small, else at an exit.
func (g *Registry) saveCatalog(exiting bool) {
	c := &g.catalog
	c.saving.Lock()
	defer c.saving.Unlock()
	c.mu.Lock()
	if c.armed = false; !c.complete.Load() {
		c.mu.Unlock()
		return
	}
	changed, small := c.inOrder(c.unsaved), smallCatalogBlocks*c.blockRecords
	whole := c.hasRemoved && (exiting || len(c.order) <= small) || c.file.Records()+len(changed) > 2*len(c.order)+small
	c.unsaved = map[string]bool{}
	c.mu.Unlock()
	var err error
	if !whole && len(changed) > 0 {
		err = c.file.Append(textsOf(changed))
	}
	if whole || errors.Is(err, catalogfile.ErrReplace) {
		err = c.replaceFile()
	}
	if err != nil {
		g.Host.Log.Warn("writing the catalog failed; the next start reads more", "error", err)
	}
}

func (c *catalog) replaceFile() error {
	c.mu.Lock()
	all, hadRemoved := slices.Clone(c.order), c.hasRemoved
	c.hasRemoved = false
	c.mu.Unlock()
	err := c.file.Replace(textsOf(all))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasRemoved = c.hasRemoved || hadRemoved && err != nil
	return err
}
