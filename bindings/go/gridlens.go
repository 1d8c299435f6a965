// Package gridlens binds the gridlens library, which it finds by pkg-config: load disaggregation ([FHMM]), alarms on
// telemetry ([Monitor]), anomaly scores ([IForest]), site profiling ([Panel]), fault diagnosis ([Diagnoser]) and image
// compression ([Codec]).
//
// # Values
//
// NaN means missing, and infinity is an error. Scoring takes columns by position; Bind gives them by name. Nil
// options, and any field left at zero, mean the default. Times are kept to the millisecond, and come back in UTC. No
// slice that was passed in is kept, and every slice that comes back is the caller's.
//
// # Goroutines and Close
//
// Every type with a Close may be used by any number of goroutines. Calls on a model run side by side; calls that
// change something, such as a [Stream], take turns.
//
// Close may be called at any time and more than once, in any order, and does not wait: calls that are running finish,
// the last of them frees the memory, and later ones return [ErrClosed]. Methods that return no error still answer. The
// garbage collector closes what is forgotten, but it cannot see the library's memory and so may be slow to.
//
// # Long calls
//
// A call that takes a context stops within about 100 ms of work once that is done. It works on the caller's thread
// unless it is given [Threads], and its result has the same bits either way.
package gridlens

// #cgo pkg-config: gridlens
// #include <gridlens.h>
import "C"

// Version is that of the library that is linked, such as "1.0.0".
func Version() string { return C.GoString(C.gridlens_version()) }
