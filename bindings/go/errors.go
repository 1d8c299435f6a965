package gridlens

// #include <gridlens.h>
import "C"

import "fmt"

// A Code is a kind of failure. Test for one with errors.Is.
type Code int32

const (
	// ErrInvalidArgument means that the call is wrong: a bad option, length or name.
	ErrInvalidArgument Code = C.GRIDLENS_ERROR_INVALID_ARGUMENT
	// ErrBadData means that the data cannot be used: infinity, no usable rows, one class alone.
	ErrBadData Code = C.GRIDLENS_ERROR_BAD_DATA
	// ErrBufferTooSmall means that a frame has fewer Pixels than its size needs.
	ErrBufferTooSmall Code = C.GRIDLENS_ERROR_BUFFER_TOO_SMALL
	// ErrCorrupt means that stored bytes are cut, damaged or not ours.
	ErrCorrupt Code = C.GRIDLENS_ERROR_CORRUPT
	// ErrUnsupported means that a file or an option needs a later release.
	ErrUnsupported Code = C.GRIDLENS_ERROR_UNSUPPORTED
	// ErrLimitExceeded means that the input is past a stated limit, which the message names.
	ErrLimitExceeded Code = C.GRIDLENS_ERROR_LIMIT_EXCEEDED
	// ErrOutOfMemory means that the system refused memory.
	ErrOutOfMemory Code = C.GRIDLENS_ERROR_OUT_OF_MEMORY
	// ErrCancelled means that the call's context was done. The error matches the context's too.
	ErrCancelled Code = C.GRIDLENS_ERROR_CANCELLED
	// ErrInternal is a fault in gridlens itself, which was contained. Please report its message.
	ErrInternal Code = C.GRIDLENS_ERROR_INTERNAL
	// ErrOutOfOrder means that a reading or a packet came after its turn.
	ErrOutOfOrder Code = C.GRIDLENS_ERROR_OUT_OF_ORDER
	// ErrClosed means that a value was used after its Close, or did not come from a constructor.
	ErrClosed Code = -1
)

func (c Code) Error() string {
	if c == ErrClosed {
		return "gridlens: closed"
	}
	return "gridlens: " + spell(c, "ok", "invalid argument", "bad data", "buffer too small", "corrupt", "unsupported",
		"limit exceeded", "out of memory", "cancelled", "internal fault", "out of order")
}

// An Error is any failure but that of the caller's own reader or writer, which is returned as it is.
type Error struct {
	Code    Code
	Message string // The cause. Rows and columns count from 0.
	context error
}

func (e *Error) Error() string { return "gridlens: " + e.Message }

// Is reports whether target is the error's Code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// Unwrap gives the context's error if the call was cancelled.
func (e *Error) Unwrap() error { return e.context }

func failure(code Code, format string, values ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, values...)}
}

// spell names a constant that counts from 0. A later library may give one that this package does not know.
func spell[T ~int32 | ~uint32](constant T, names ...string) string {
	if uint64(constant) < uint64(len(names)) {
		return names[constant]
	}
	return fmt.Sprint("code ", int64(constant))
}
