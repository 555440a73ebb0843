package rootauth

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// dirWatch calls a function when a watched directory changes.
type dirWatch struct {
	fd   int
	file *os.File
}

func newDirWatch(changed func()) (*dirWatch, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	w := &dirWatch{fd, os.NewFile(uintptr(fd), "inotify")}
	go func() {
		for events := make([]byte, 4096); ; changed() {
			if _, err := w.file.Read(events); err != nil {
				return
			}
		}
	}()
	return w, nil
}

// add watches for dir's own rename and, with entries, for names that come and go in it.
func (w *dirWatch) add(dir string, entries bool) error {
	mask := uint32(unix.IN_MOVE_SELF | unix.IN_MASK_ADD)
	if entries {
		mask |= unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	}
	_, err := unix.InotifyAddWatch(w.fd, dir, mask)
	return err
}

func (w *dirWatch) close() { w.file.Close() }

// sharedFileSystem names path's file system if other machines may mount it too.
// A directory's lock is then known to this kernel alone.
func sharedFileSystem(path string) string {
	var volume unix.Statfs_t
	if unix.Statfs(path, &volume) != nil {
		return ""
	}
	if uint32(volume.Type) != unix.FUSE_SUPER_MAGIC {
		return sharedKind(uint32(volume.Type))
	}
	var stat unix.Stat_t
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil || unix.Stat(path, &stat) != nil {
		return ""
	}
	return sharedFUSEKind(string(mounts), fmt.Sprintf("%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev)))
}

func sharedKind(magic uint32) string {
	switch magic {
	case unix.NFS_SUPER_MAGIC:
		return "NFS"
	case unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC:
		return "SMB"
	case unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC:
		return "AFS"
	case unix.CEPH_SUPER_MAGIC:
		return "Ceph"
	case unix.CODA_SUPER_MAGIC:
		return "Coda"
	}
	return ""
}

// sharedFUSEKind goes by the mount's type, since FUSE also serves local disks:
// those of rootless containers, and encrypted homes.
func sharedFUSEKind(mountinfo, device string) string {
	shared := []string{"sshfs", "rclone", "s3fs", "gcsfuse", "glusterfs", "ceph-fuse", "juicefs", "gvfsd-fuse"}
	for line := range strings.Lines(mountinfo) {
		mount, source, _ := strings.Cut(line, " - ")
		if fields := strings.Fields(mount); len(fields) > 2 && fields[2] == device {
			kind, _, _ := strings.Cut(strings.TrimPrefix(source, "fuse."), " ")
			if slices.Contains(shared, kind) {
				return kind
			}
		}
	}
	return ""
}
