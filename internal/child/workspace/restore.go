package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/protocol"
)

// ownerAll is what a folder's owner needs in order to change it.
const ownerAll = 0o700

// restorer takes paths from one listing to another. Each step goes by what it finds, so all can be repeated.
type restorer struct {
	ctx          context.Context
	tree         *tree
	blobs        *blobs
	afterWrite   func()
	kept, target listing
	// temp is the name under which a file is written. A repeat has the same one, and so finds what a crash left.
	temp string
	// done is true for the paths that are as they should be, and false for those that are left alone.
	done map[string]bool
}

// Restore implements [backend.Tracker].
func (t *Tracker) Restore(ctx context.Context, w backend.Workspace, plan backend.RestorePlan) (result protocol.UndoResult, err error) {
	result.Restored = []string{}
	err = t.withStore(ctx, w, func(s *store) error {
		kept, target, err := s.loadBoth(plan.Kept, plan.Target)
		if err != nil {
			return err
		}
		tr, err := openTree(w.Dir)
		if err != nil {
			return err
		}
		defer tr.close()
		result, err = t.restore(ctx, s, tr, kept.files, target)
		skipped := skippedIn(target.files)
		room := min(len(skipped), protocol.MaxListedPaths-len(result.Restored)-len(result.Skipped))
		result.Skipped, result.Omitted = append(result.Skipped, skipped[:room]...), result.Omitted+len(skipped)-room
		return err
	})
	return result, err
}

// Populate implements [backend.Tracker]. What is ignored or skipped on either side stays as it is.
func (t *Tracker) Populate(ctx context.Context, w backend.Workspace, name, dir string) error {
	return t.withStore(ctx, w, func(s *store) error {
		target, err := s.load(name)
		if err != nil {
			return err
		}
		tr, judge, err := t.open(ctx, s, dir)
		if err != nil {
			return err
		}
		defer tr.close()
		defer judge.close()
		sc := &scan{Tracker: t, judge: judge, known: &record{}, held: target.files}
		if err := sc.list(ctx, tr, func([]byte) error { return nil }); err != nil {
			return err
		}
		result, err := t.restore(ctx, s, tr, sc.files, target)
		if err == nil && len(result.Skipped) > 0 {
			return fmt.Errorf("can't write %s in the new worktree: something else is in the way", result.Skipped[0].Path)
		}
		return err
	})
}

func (t *Tracker) restore(ctx context.Context, s *store, tr *tree, kept listing, target *record) (protocol.UndoResult, error) {
	r := &restorer{
		ctx: ctx, tree: tr, blobs: &blobs{ctx: ctx, store: s}, afterWrite: t.afterWrite, kept: kept, target: target.files, done: map[string]bool{},
		temp: fmt.Sprintf(".runtime-host-%08x.tmp", crc32.ChecksumIEEE([]byte(target.name))),
	}
	defer r.blobs.close()
	changes, touched := compare(kept, target.files), map[string]bool{}
	for _, c := range changes {
		if touched[parent(c.path)] = true; c.from.kind == folder || c.to.kind == folder {
			touched[c.path] = true
		}
	}
	folders := slices.Sorted(maps.Keys(touched))
	err := r.write(folders, changes)
	for _, path := range slices.Backward(folders) {
		err = cmp.Or(err, failure(path, r.closeFolder(path)))
	}
	return r.result(changes), err
}

func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("can't restore %s: %w", shown(cmp.Or(path, ".")), err)
}

func (r *restorer) write(folders []string, changes []change) error {
	for _, path := range folders {
		if err := r.openFolder(path); err != nil {
			return failure(path, err)
		}
	}
	step := func(c change, do func(change) error) error {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		err := do(c)
		if isGone(err) { // its folder was moved meanwhile
			r.done[c.path], err = false, nil
		}
		r.afterWrite()
		return failure(c.path, err)
	}
	for _, c := range slices.Backward(changes) {
		if c.to.kind == absent || swapsFolder(c) {
			if err := step(c, r.remove); err != nil {
				return err
			}
		}
	}
	for _, c := range changes {
		if _, settled := r.done[c.path]; !settled {
			if err := step(c, r.create); err != nil {
				return err
			}
		}
	}
	return nil
}

// swapsFolder is true where a rename can't do it in one step.
func swapsFolder(c change) bool { return c.ofFile() && (c.from.kind == folder || c.to.kind == folder) }

func (r *restorer) result(changes []change) protocol.UndoResult {
	result := protocol.UndoResult{Restored: []string{}}
	// What was left alone is listed first, since someone must see to it.
	for _, wanted := range []bool{false, true} {
		for _, c := range changes {
			switch done, settled := r.done[c.path]; {
			case !settled || done != wanted || done && !c.ofFile():
			case len(result.Restored)+len(result.Skipped) == protocol.MaxListedPaths:
				result.Omitted++
			case done:
				if result.Restored = append(result.Restored, shown(c.path)); !c.to.kind.hasContent() {
					result.Deleted = append(result.Deleted, shown(c.path))
				}
			default:
				result.Skipped = append(result.Skipped, protocol.SkippedFile{Path: shown(c.path), Reason: "changed by someone else meanwhile"})
			}
		}
	}
	return result
}

func permOf(dir *os.File) (uint16, error) {
	var st unix.Stat_t
	err := unix.Fstat(fdOf(dir), &st)
	return uint16(st.Mode & 0o7777), err
}

// openFolder makes a folder writable for the while, and clears it of a crash's leavings.
func (r *restorer) openFolder(path string) error {
	dir, err := r.tree.folder(path)
	if isGone(err) {
		return nil
	} else if err != nil {
		return err
	}
	if perm, err := permOf(dir); err == nil && perm&ownerAll != ownerAll && path != "" && (perm == r.kept.at(path).perm || perm == r.target.at(path).perm) {
		_ = unix.Fchmod(fdOf(dir), uint32(perm|ownerAll)) // if that was needed, a write will say so
		r.afterWrite()
	}
	_ = unix.Unlinkat(fdOf(dir), r.temp, 0) // there is seldom one
	return nil
}

// closeFolder gives a folder its permissions, unless someone else has changed them, and syncs it.
func (r *restorer) closeFolder(path string) error {
	dir, err := r.tree.folder(path)
	if isGone(err) {
		return nil
	} else if err != nil {
		return err
	}
	kept, target := r.kept.at(path), r.target.at(path)
	if target.kind != folder { // it stays for what else it holds
		target = kept
	}
	perm, err := permOf(dir)
	ours := kept.kind != folder || perm == kept.perm || perm == kept.perm|ownerAll || perm == target.perm|ownerAll
	if err == nil && target.kind == folder && perm != target.perm && ours {
		err = unix.Fchmod(fdOf(dir), uint32(target.perm))
		r.afterWrite()
	}
	return cmp.Or(err, synced(dir))
}

// synced forgives a file system that has no way to sync.
func synced(f *os.File) error {
	if err := f.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func (r *restorer) remove(c change) error {
	now, _, err := r.tree.look(c.path)
	switch {
	case err != nil:
		return err
	case now.kind == absent:
	case now.sameAs(c.to), now.kind == folder && c.to.kind == folder:
		return nil
	case now.sameAs(c.from), now.kind == folder && c.from.kind == folder:
		above, name := split(c.path)
		dir, err := r.tree.folder(above)
		if err != nil {
			return err
		}
		flags := 0
		if now.kind == folder {
			flags = unix.AT_REMOVEDIR
		}
		if err := unix.Unlinkat(fdOf(dir), name, flags); errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
			r.done[c.path] = c.to.kind == absent
			return nil
		} else if err != nil {
			return err
		}
	default:
		r.done[c.path] = false
		return nil
	}
	if c.to.kind == absent {
		r.done[c.path] = true
	}
	return nil
}

func (r *restorer) create(c change) error {
	now, _, err := r.tree.look(c.path)
	if err != nil {
		return err
	}
	if there := now.sameAs(c.to) || now.kind == folder && c.to.kind == folder; there || !now.sameAs(c.from) && (now.kind != absent || !swapsFolder(c)) {
		r.done[c.path] = there
		return nil
	}
	above, name := split(c.path)
	dir, err := r.tree.folder(above)
	if err != nil {
		return err
	}
	if c.to.kind != folder {
		return r.replace(dir, name, c, now)
	}
	err = unix.Mkdirat(fdOf(dir), name, ownerAll)
	if err != nil && !errors.Is(err, unix.EEXIST) {
		return err
	}
	r.done[c.path] = err == nil
	return nil
}

// replace puts a file or a link in place of what was just seen there.
func (r *restorer) replace(dir *os.File, name string, c change, seen entry) error {
	content, err := r.blobs.read(c.to.id)
	if err != nil {
		return err
	}
	if c.to.kind == link {
		err = unix.Symlinkat(string(content), fdOf(dir), r.temp)
	} else {
		err = r.writeTemp(dir, name, content, c.to.perm)
	}
	r.afterWrite()
	var st unix.Stat_t
	if err == nil {
		if gone := isGone(statIn(fdOf(dir), name, &st)); gone != (seen.kind == absent) || !gone && stampOf(&st) != seen.stamp {
			r.done[c.path] = false
		} else if err = unix.Renameat(fdOf(dir), r.temp, fdOf(dir), name); err == nil {
			r.done[c.path] = true
			return nil
		}
	}
	_ = unix.Unlinkat(fdOf(dir), r.temp, 0) // it may not have been made
	return err
}

func (r *restorer) writeTemp(dir *os.File, name string, content []byte, perm uint16) error {
	f, err := openIn(dir, r.temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	if _, err = f.Write(content); err == nil {
		if old := new(unix.Stat_t); statIn(fdOf(dir), name, old) == nil {
			_ = f.Chown(int(old.Uid), int(old.Gid)) // as far as this user may
		}
		if err = unix.Fchmod(fdOf(f), uint32(perm)); err == nil {
			err = synced(f)
		}
	}
	return cmp.Or(err, f.Close())
}
