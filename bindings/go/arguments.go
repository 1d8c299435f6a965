package gridlens

// #include <gridlens.h>
import "C"

import (
	"math"
	"strings"
	"time"
	"unsafe"
)

// C trusts each length that it is told, so all that Go's types leave open is checked here before C sees it.

func (c *call) require(holds bool, format string, values ...any) {
	if !holds {
		c.fail(ErrInvalidArgument, format, values...)
	}
}

// length checks a slice that C will take to have `want` elements.
func (c *call) length(name string, have, want int) {
	if have != want {
		c.fail(ErrInvalidArgument, "%s has %d elements, not %d", name, have, want)
	}
}

// rows counts the rows of a matrix, which must all be whole.
func (c *call) rows(name string, m Matrix) int {
	if m.Cols < 0 || m.Rows()*m.Cols != len(m.Values) {
		c.fail(ErrInvalidArgument, "the %d values of %s are not whole rows of %d columns", len(m.Values), name, m.Cols)
		return 0
	}
	return m.Rows()
}

// rowsOf is rows for a C function that is not told the number of columns.
func (c *call) rowsOf(name string, m Matrix, cols int) int {
	if m.Cols != cols && len(m.Values) > 0 {
		c.fail(ErrInvalidArgument, "%s has %d columns, not %d", name, m.Cols, cols)
	}
	return c.rows(name, m)
}

// count narrows a number that must not wrap around.
func (c *call) count(name string, n int) C.uint32_t {
	if n < 0 || n > math.MaxInt32 {
		c.fail(ErrInvalidArgument, "%s is %d, which is out of range", name, n)
	}
	return C.uint32_t(n)
}

// setCount sets an option unless it is 0, which leaves the default.
func (c *call) setCount(option *C.uint32_t, name string, n int) {
	if n != 0 {
		*option = c.count(name, n)
	}
}

func (c *call) millis(name string, d time.Duration) C.int64_t {
	if d%time.Millisecond != 0 {
		c.fail(ErrInvalidArgument, "%s is %v, which is not a whole number of milliseconds", name, d)
	}
	return C.int64_t(d.Milliseconds())
}

// instant refuses the zero time, which is a field that was never set, and one that UnixMilli would wrap around.
func (c *call) instant(name string, t time.Time) C.int64_t {
	if seconds := t.Unix(); t.IsZero() || seconds <= math.MinInt64/1000 || seconds >= math.MaxInt64/1000 {
		c.fail(ErrInvalidArgument, "%s is unset or out of range: %v", name, t)
	}
	return C.int64_t(t.UnixMilli())
}

func (c *call) instants(times []time.Time) *C.int64_t {
	return first(each(times, func(t time.Time) C.int64_t { return c.instant("a time", t) }))
}

// text is a C string that lives until the call ends.
func (c *call) text(s string) *C.char {
	if strings.Contains(s, "\x00") {
		c.fail(ErrInvalidArgument, "the name %q has a NUL in it", s)
	}
	c.strings = append(c.strings, C.CString(s))
	return c.strings[len(c.strings)-1]
}

// names is NULL for nil alone: an empty list does not mean "the default".
func (c *call) names(names []string) **C.char {
	if names == nil {
		return nil
	}
	return first(append(each(names, c.text), nil))
}

// columnNames is names for a matrix, which may go without.
func (c *call) columnNames(columns []string, m Matrix) **C.char {
	if columns != nil {
		c.length("columns", len(columns), m.Cols)
	}
	return c.names(columns)
}

// first is a slice as C takes it: NULL when it is empty.
func first[T any](items []T) *T {
	if len(items) == 0 {
		return nil
	}
	return &items[0]
}

func doubles(values []float64) *C.double { return (*C.double)(first(values)) }
func octets(values []byte) *C.uint8_t    { return (*C.uint8_t)(first(values)) }
func sizeOf[T any](items []T) size       { return size(len(items)) }

// bytesOf is the size of each element of an array of results.
func bytesOf[T any](element *T) size { return size(unsafe.Sizeof(*element)) }

func flag(set bool) C.uint32_t {
	if set {
		return 1
	}
	return 0
}

func timeOf(ms C.int64_t) time.Time {
	if ms == math.MinInt64 {
		return time.Time{}
	}
	return time.UnixMilli(int64(ms)).UTC()
}

// namesOf copies names out of a model.
func namesOf(n size, name func(size) *C.char) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = C.GoString(name(size(i)))
	}
	return names
}

// counts copies a histogram out of a C struct.
func counts(bins []C.uint64_t) []uint64 {
	return each(bins, func(n C.uint64_t) uint64 { return uint64(n) })
}

func orZero[T any](options *T) (value T) {
	if options != nil {
		value = *options
	}
	return value
}

func clone[T any](items []T) []T { return append([]T(nil), items...) }

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// joined lays one part of each item end to end, and gives the length of each.
func joined[T, E any](items []T, part func(T) []E) ([]E, []size) {
	total := 0
	for _, item := range items {
		total += len(part(item))
	}
	all := make([]E, 0, total)
	lengths := each(items, func(item T) size {
		all = append(all, part(item)...)
		return sizeOf(part(item))
	})
	return all, lengths
}
