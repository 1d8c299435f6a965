package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"sync"
	"time"
)

// A CallOption says how a long call runs. It never changes the result.
type CallOption func(*callOptions)

type callOptions struct {
	threads  int
	progress func(float64)
}

// Threads lets a call use up to n threads, the caller's among them; 0 means one for each core. They are the library's
// own, apart from GOMAXPROCS, and have ended when the call returns.
func Threads(n int) CallOption { return func(o *callOptions) { o.threads = n } }

// Progress has report told how far the call has come, from 0 to 1: ten times a second from another goroutine, and with
// 1 when it succeeds. Reports never overlap, and none comes after the call returns.
func Progress(report func(fraction float64)) CallOption {
	return func(o *callOptions) { o.progress = report }
}

const (
	progressInterval = 100 * time.Millisecond
	// Waking a goroutine and waiting for it costs a short call more than all else here, so only a call that lasts this
	// long is watched. It is small beside the 100 ms that the library may take to stop.
	watchDelay = 20 * time.Millisecond
)

type control = handle[controlPointer]

// A server makes many short calls on one thread, each under a request's context, so their controls are recycled.
var oneThreadControls sync.Pool

// run is do for a C function that takes a control. It has none, and no goroutine watches it, unless they are needed.
func (c *call) run(ctx context.Context, options []CallOption, function func(controlPointer, errorPointer) status) error {
	how := callOptions{threads: 1}
	if len(options) > 0 {
		how = chosen(options)
	}
	if ctx.Err() != nil {
		c.fail(ErrCancelled, "cancelled")
	}
	var pointer controlPointer
	watched := ctx.Done() != nil || how.progress != nil
	if c.err == nil && (watched || how.threads != 1) {
		if control := c.control(how.threads); control != nil {
			defer recycle(control, how.threads)
			pointer = control.pointer
		}
	}
	if c.err == nil && watched {
		stop := watch(ctx, pointer, how.progress)
		defer func() { stop(c.err == nil) }()
	}
	c.do(func(e errorPointer) status { return function(pointer, e) })
	if failed, ok := c.err.(*Error); ok && failed.Code == ErrCancelled {
		failed.context = ctx.Err()
		failed.Message = failed.context.Error()
	}
	return c.err
}

func chosen(options []CallOption) callOptions {
	how := callOptions{threads: 1}
	for _, option := range options {
		option(&how)
	}
	return how
}

func (c *call) control(threads int) *control {
	if threads == 1 {
		if idle, ok := oneThreadControls.Get().(*control); ok {
			return idle
		}
	}
	var out controlPointer
	n := size(c.count("Threads", threads))
	if c.do(func(e errorPointer) status { return C.gridlens_control_new(n, &out, e) }) != nil {
		return nil
	}
	made := own(out, func(p controlPointer) { C.gridlens_control_free(p) })
	return &made
}

func recycle(control *control, threads int) {
	if threads != 1 {
		control.close()
		return
	}
	C.gridlens_control_reset(control.pointer)
	oneThreadControls.Put(control)
}

// watch passes on a context's end and a control's progress. Once stop returns, it has let go of the control.
func watch(ctx context.Context, control controlPointer, report func(float64)) (stop func(succeeded bool)) {
	finished := make(chan struct{})
	watcher := time.AfterFunc(watchDelay, func() {
		var ticks <-chan time.Time
		if report != nil {
			ticker := time.NewTicker(progressInterval)
			defer ticker.Stop()
			ticks = ticker.C
		}
		for done := ctx.Done(); ; {
			select {
			case <-finished:
				return
			case <-done:
				C.gridlens_control_cancel(control)
				done, ticks = nil, nil
			case <-ticks:
				report(float64(C.gridlens_control_progress(control)))
			}
		}
	})
	return func(succeeded bool) {
		if !watcher.Stop() {
			finished <- struct{}{}
		}
		if succeeded && report != nil {
			report(1)
		}
	}
}
