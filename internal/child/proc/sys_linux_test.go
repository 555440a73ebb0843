package proc

import "golang.org/x/sys/unix"

// blockSignals blocks SIGUSR1 and SIGALRM on this thread.
func blockSignals() {
	var set unix.Sigset_t
	set.Val[0] = 1<<(unix.SIGUSR1-1) | 1<<(unix.SIGALRM-1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &set, nil)
}
