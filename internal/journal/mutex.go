package journal

import "sync"

// Mutex guards an owner and its journal. It also queues work, such as answers to
// clients, that must not run until it is released. The zero value is unlocked.
type Mutex struct {
	mu    sync.Mutex
	later []func()
}

// Lock takes the lock.
func (m *Mutex) Lock() { m.mu.Lock() }

// Unlock releases the lock, then runs the tasks given to Later, in order.
func (m *Mutex) Unlock() {
	tasks := m.later
	m.later = nil
	m.mu.Unlock()
	for _, task := range tasks {
		task()
	}
}

// Later runs a task as soon as the lock, which must be held, is released.
func (m *Mutex) Later(task func()) { m.later = append(m.later, task) }
