package gridlens

// #include <gridlens.h>
import "C"

import (
	"io"
	"time"
)

// A MonitorStream watches one plant as its rows come. It holds the averages, the alarm and the shelved tags.
type MonitorStream struct {
	handle  handle[*C.gridlens_monitor_stream]
	columns []string
	// What C is pointed to lives on the heap, so each push uses this one place, during its turn.
	verdict *C.gridlens_monitor_verdict
}

func (m *Monitor) wrapStream(stream *C.gridlens_monitor_stream) *MonitorStream {
	free := func(p *C.gridlens_monitor_stream) { C.gridlens_monitor_stream_free(p) }
	return &MonitorStream{own(stream, free), m.columns, new(C.gridlens_monitor_verdict)}
}

// NewStream starts a stream that has seen nothing.
func (m *Monitor) NewStream() (*MonitorStream, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_monitor_stream
	model := m.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_monitor_stream_new(model, &out, e) })
	return built(c, out, m.wrapStream)
}

// LoadStream goes on from what a stream's Save wrote. The monitor must be the one that it had.
func (m *Monitor) LoadStream(r io.Reader) (*MonitorStream, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_monitor_stream
	stored, model := c.readAll(r), m.handle.read(c)
	c.do(func(e errorPointer) status {
		return C.gridlens_monitor_stream_load(model, octets(stored), sizeOf(stored), &out, e)
	})
	return built(c, out, m.wrapStream)
}

// Save writes all that the stream needs to go on after a restart, its shelved tags included.
func (s *MonitorStream) Save(w io.Writer) error {
	return save(w, s.handle, func(stream *C.gridlens_monitor_stream, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_monitor_stream_save(stream, out, e)
	})
}

// Push judges the next row, which has a value for each column and NaN for a missing reading. It makes no garbage.
//
// A row from before the last is ErrOutOfOrder. The stream gets over a wrong clock by itself, and
// [MonitorStream.Status] counts how often. A monitor of independent rows takes any time but the zero one.
func (s *MonitorStream) Push(at time.Time, row []float64) (MonitorVerdict, error) {
	c := begin()
	defer c.end()
	stream, timeMs := s.handle.change(c), c.instant("the row's time", at)
	if err := c.do(func(e errorPointer) status {
		return C.gridlens_monitor_stream_push(stream, timeMs, doubles(row), sizeOf(row), s.verdict, bytesOf(s.verdict), e)
	}); err != nil {
		return MonitorVerdict{}, err
	}
	return verdictOf(s.verdict, s.columns), nil
}

// Expected gives what the other tags suggest that each column should have read in the last row.
func (s *MonitorStream) Expected() ([]float64, error) {
	c := begin()
	defer c.end()
	stream, expected := s.handle.read(c), make([]float64, len(s.columns))
	c.do(func(e errorPointer) status {
		return C.gridlens_monitor_stream_expected(stream, doubles(expected), sizeOf(expected), e)
	})
	return result(c, expected)
}

// Shelve takes a tag out of the stream, so that its known fault does not hide the next one. An alarm that blames it
// ends with the next row.
func (s *MonitorStream) Shelve(tag string) error {
	c := begin()
	defer c.end()
	stream, column := s.handle.change(c), s.column(c, tag)
	return c.do(func(e errorPointer) status { return C.gridlens_monitor_stream_shelve(stream, column, e) })
}

// Unshelve puts a tag back. If its fault is still there, a new alarm starts.
func (s *MonitorStream) Unshelve(tag string) error {
	c := begin()
	defer c.end()
	stream, column := s.handle.change(c), s.column(c, tag)
	return c.do(func(e errorPointer) status { return C.gridlens_monitor_stream_unshelve(stream, column, e) })
}

func (s *MonitorStream) column(c *call, tag string) size {
	for column, name := range s.columns {
		if name == tag {
			return size(column)
		}
	}
	c.fail(ErrInvalidArgument, "the monitor has no tag %q", tag)
	return 0
}

// A MonitorStatus says what a stream leaves out, and what it has seen of its clock.
type MonitorStatus struct {
	Shelved    []string
	Restarts   int // How often the plant's clock was set back.
	WrongTimes int // The rows whose time lay in the future.
}

// Status gives the shelved tags and the counts of clock faults.
func (s *MonitorStream) Status() (MonitorStatus, error) {
	c := begin()
	defer c.end()
	stream := s.handle.read(c)
	if c.err != nil {
		return MonitorStatus{}, c.err
	}
	found := MonitorStatus{
		Restarts:   int(C.gridlens_monitor_stream_restart_count(stream)),
		WrongTimes: int(C.gridlens_monitor_stream_wrong_time_count(stream)),
	}
	for column, name := range s.columns {
		if C.gridlens_monitor_stream_is_shelved(stream, size(column)) != 0 {
			found.Shelved = append(found.Shelved, name)
		}
	}
	return found, nil
}

// Reset forgets every row and any alarm, and unshelves every tag.
func (s *MonitorStream) Reset() error {
	c := begin()
	defer c.end()
	stream := s.handle.change(c)
	return c.do(func(e errorPointer) status { return C.gridlens_monitor_stream_reset(stream, e) })
}

// Close ends the stream.
func (s *MonitorStream) Close() error { return s.handle.close() }
