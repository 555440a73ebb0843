package ask

import "golang.org/x/sys/unix"

// discardTyped throws away what was typed on a terminal and not yet read.
func discardTyped(fd int) error { return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }
