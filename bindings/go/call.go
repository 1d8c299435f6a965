package gridlens

// #include <stdlib.h>
// #include <gridlens.h>
import "C"

import (
	"io"
	"sync"
	"unsafe"
)

type (
	status         = C.gridlens_status
	size           = C.size_t
	errorPointer   = *C.gridlens_error
	controlPointer = *C.gridlens_control
)

// A call gathers what one method needs from C: its handles, its strings and a place for the error. The first failure
// sticks, and no C function runs after it, so a method checks its arguments in a row and looks at the outcome once.
type call struct {
	err     error
	held    []holding
	strings []*C.char
	report  C.gridlens_error
}

type holding struct {
	*lifetime
	alone bool
}

// Whatever C is pointed to lives on the heap, so calls are recycled: pushing a reading then makes no garbage.
var calls = sync.Pool{New: func() any { return new(call) }}

func begin() *call { return calls.Get().(*call) }

func (c *call) end() {
	for i, held := range c.held {
		if held.alone {
			held.turn.Unlock()
		} else {
			held.turn.RUnlock()
		}
		held.release()
		c.held[i] = holding{}
	}
	for _, text := range c.strings {
		C.free(unsafe.Pointer(text))
	}
	c.err, c.held, c.strings = nil, c.held[:0], c.strings[:0]
	calls.Put(c)
}

func (c *call) hold(l *lifetime, alone bool) {
	if !l.acquire() {
		c.fail(ErrClosed, "used after Close")
		return
	}
	if alone {
		l.turn.Lock()
	} else {
		l.turn.RLock()
	}
	c.held = append(c.held, holding{l, alone})
}

func (c *call) fail(code Code, format string, values ...any) {
	if c.err == nil {
		c.err = failure(code, format, values...)
	}
}

// do runs a C function, unless the call has failed.
func (c *call) do(function func(errorPointer) status) error {
	if c.err == nil {
		if code := function(&c.report); code != C.GRIDLENS_OK {
			c.fail(Code(code), "%s", C.GoString(&c.report.message[0]))
		}
	}
	return c.err
}

// initialized takes the status of an _options_init, which has no message.
func (c *call) initialized(code status) {
	if code != C.GRIDLENS_OK {
		c.fail(Code(code), "the library refused options of this package's size")
	}
}

// result is a method's return values: a failed one gives no partial result.
func result[T any](c *call, value T) (T, error) {
	if c.err != nil {
		var none T
		return none, c.err
	}
	return value, nil
}

// built is result for a constructor, which wraps its C pointer only if there is one.
func built[P, T any](c *call, pointer P, wrap func(P) *T) (*T, error) {
	if c.err != nil {
		return nil, c.err
	}
	return wrap(pointer), nil
}

// list reads a list from a C function that gives its length alone when it is offered no room.
func list[T any](c *call, function func(first *T, room size, n *size, e errorPointer) status) []T {
	var n size
	c.do(func(e errorPointer) status { return function(nil, 0, &n, e) })
	items := make([]T, n)
	c.do(func(e errorPointer) status { return function(first(items), n, &n, e) })
	return items
}

// taken moves a buffer's bytes into Go's memory.
func taken(buffer *C.gridlens_buffer) []byte {
	defer C.gridlens_buffer_free(buffer)
	return clone(unsafe.Slice((*byte)(buffer.data), buffer.len))
}

// save writes the bytes that a C function makes of an object, which is let go first: a slow writer holds nobody up.
func save[P any](w io.Writer, h handle[P], function func(P, *C.gridlens_buffer, errorPointer) status) error {
	c := begin()
	var buffer C.gridlens_buffer
	object := h.read(c)
	err := c.do(func(e errorPointer) status { return function(object, &buffer, e) })
	c.end()
	if err == nil {
		_, err = w.Write(taken(&buffer))
	}
	return err
}

// The library loads no larger file, so a reader that goes on past this is not read to its end.
const mostFileBytes = 256 << 20

func (c *call) readAll(r io.Reader) []byte {
	var stored []byte
	if c.err == nil {
		stored, c.err = io.ReadAll(io.LimitReader(r, mostFileBytes+1))
	}
	return stored
}
