package proc

import (
	"os"
	"sync"
	"syscall"
)

// Below a limit of ampleDescriptors, spares could be what keeps the next turn waiting for room.
const ampleDescriptors = 1024

// sparePipes holds the stdout and stderr of the next child. They are made when a
// child has ended, so that a queue's next turn gets them during the sync of its start.
type sparePipes struct {
	mu     sync.Mutex
	wanted bool
	held   []outputPipe
}

type outputPipe struct {
	ours   *os.File
	theirs int
}

// refill returns at once. A shortage is left for the child to meet.
func (s *sparePipes) refill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wanted = true
	go func() {
		var limit syscall.Rlimit
		if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil || limit.Cur < ampleDescriptors {
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for s.wanted && len(s.held) < 2 {
			ours, theirs, err := newPipe(readEnd)
			if err != nil {
				return
			}
			s.held = append(s.held, outputPipe{ours, theirs})
		}
	}()
}

// take is [newPipe], but for using a spare if that fits.
func (s *sparePipes) take(ourEnd int) (ours *os.File, theirs int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ourEnd != readEnd || len(s.held) == 0 {
		return newPipe(ourEnd)
	}
	pipe := s.held[0]
	s.held = s.held[1:]
	return pipe.ours, pipe.theirs, nil
}

// discard also calls off a refill that is still to run.
func (s *sparePipes) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pipe := range s.held {
		pipe.ours.Close()
		syscall.Close(pipe.theirs)
	}
	s.wanted, s.held = false, nil
}
