package gridlens

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A lifetime frees an object of the library once it is closed and no call is using it.
type lifetime struct {
	users  atomic.Int64 // The running calls, and one for the owner until it closes.
	closed atomic.Bool
	turn   sync.RWMutex
	free   func()
}

func (l *lifetime) acquire() bool {
	for l != nil && !l.closed.Load() {
		if n := l.users.Load(); n > 0 && l.users.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// release comes after the C call, and so also keeps the finalizer away until then, as runtime.KeepAlive would.
func (l *lifetime) release() {
	if l.users.Add(-1) == 0 {
		l.free()
	}
}

func (l *lifetime) close() error {
	if l != nil && !l.closed.Swap(true) {
		runtime.SetFinalizer(l, nil)
		l.release()
	}
	return nil
}

// A handle is a C pointer that can only be had for the length of a call. Copies share one lifetime.
type handle[P any] struct {
	*lifetime
	pointer P
}

func own[P any](pointer P, free func(P)) handle[P] {
	l := &lifetime{free: func() { free(pointer) }}
	l.users.Store(1)
	runtime.SetFinalizer(l, (*lifetime).close)
	return handle[P]{l, pointer}
}

// orClosed takes a nil argument for a closed one, so that it is an error and no panic.
func orClosed[T any](argument *T) *T {
	if argument == nil {
		return new(T)
	}
	return argument
}

// read lends the pointer to a call that leaves the object as it is.
func (h handle[P]) read(c *call) P {
	c.hold(h.lifetime, false)
	return h.pointer
}

// change lends the pointer to one call alone.
func (h handle[P]) change(c *call) P {
	c.hold(h.lifetime, true)
	return h.pointer
}
