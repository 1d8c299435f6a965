package gridlens

// #include <gridlens.h>
import "C"

import (
	"io"
	"time"
)

// A Stream decodes one meter's readings as they come, and gives two answers for each sample. The live one comes at
// once, from the readings so far. The settled one comes some 580 samples later at most, and is what DecodeInputs
// would give. A Delay brings it sooner.
type Stream struct {
	handle     handle[*C.gridlens_fhmm_stream]
	appliances []string
}

// StreamOptions say what a stream is given and what it keeps.
type StreamOptions struct {
	// Readings that are finer than the model's period are averaged, and coarser ones are refused; so state the Interval
	// of a meter that reports by exception.
	Readings ResampleOptions
	// LiveOnly keeps no settled samples. The stream is then far smaller and quicker, and takes no late readings.
	LiveOnly bool
	// Delay settles each sample within this time of its end, or within two samples if that is longer. It is then decided on
	// fewer later samples than in a batch, and a reading may be late by a quarter of this at most.
	Delay time.Duration
}

func (m *FHMM) wrapStream(stream *C.gridlens_fhmm_stream) *Stream {
	return &Stream{own(stream, func(p *C.gridlens_fhmm_stream) { C.gridlens_fhmm_stream_free(p) }), m.appliances}
}

// NewStream starts a stream, whose grid will begin at its first reading.
func (m *FHMM) NewStream(options *StreamOptions) (*Stream, error) {
	c := begin()
	defer c.end()
	o, raw := orZero(options), new(C.gridlens_fhmm_stream_options)
	c.initialized(C.gridlens_fhmm_stream_options_init(raw, bytesOf(raw)))
	raw.live_only, raw.delay_ms = flag(o.LiveOnly), c.millis("Delay", o.Delay)
	var out *C.gridlens_fhmm_stream
	model, readings := m.handle.read(c), c.resampleOptions(&o.Readings)
	c.do(func(e errorPointer) status { return C.gridlens_fhmm_stream_new(model, readings, raw, &out, e) })
	return built(c, out, m.wrapStream)
}

// LoadStream goes on from what a stream's Save wrote. The model must be the one that it had, bound to the same names.
func (m *FHMM) LoadStream(r io.Reader) (*Stream, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_fhmm_stream
	stored, model := c.readAll(r), m.handle.read(c)
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_stream_load(model, octets(stored), sizeOf(stored), &out, e)
	})
	return built(c, out, m.wrapStream)
}

// Save writes all that the stream needs to go on after a restart: about 25 kB, or 90 kB with networks, and its
// waiting samples.
func (s *Stream) Save(w io.Writer) error {
	return save(w, s.handle, func(stream *C.gridlens_fhmm_stream, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_fhmm_stream_save(stream, out, e)
	})
}

// Push takes one reading, NaN if the meter gave none.
//
// A reading may come after up to 64 later ones, and then counts in the settled samples alone. One that is later still,
// or already settled, is ErrOutOfOrder. Once a million settled samples wait for Take, readings are refused.
//
// The stream gets over impossible readings and a wrong clock by itself, and [Stream.Status] counts both.
func (s *Stream) Push(at time.Time, value float64) error {
	c := begin()
	defer c.end()
	stream, timeMs := s.handle.change(c), c.instant("the reading's time", at)
	return c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_stream_push(stream, timeMs, C.double(value), e)
	})
}

// PushInputs is Push with a value for each of the model's inputs, NaN if it is missing.
func (s *Stream) PushInputs(at time.Time, value float64, inputs []float64) error {
	c := begin()
	defer c.end()
	stream, timeMs := s.handle.change(c), c.instant("the reading's time", at)
	return c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_stream_push_inputs(stream, timeMs, C.double(value), doubles(inputs), sizeOf(inputs), e)
	})
}

// A Sample is one row of [Details], with the time at which it starts.
type Sample struct {
	Time          time.Time
	Watts         []float64
	States        []uint8
	OnProbability []float64
}

func (d Details) sample(row int, timeMs C.int64_t) Sample {
	return Sample{timeOf(timeMs), d.Watts.Row(row), d.States.Row(row), d.OnProbability.Row(row)}
}

// Live gives the best guess at the newest reading's sample. With no reading to go by, it is missing and its Time is zero.
func (s *Stream) Live() (Sample, error) {
	c := begin()
	defer c.end()
	var timeMs C.int64_t
	stream, d, n := s.handle.change(c), newDetails(1, len(s.appliances)), sizeOf(s.appliances)
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_stream_live(stream, &timeMs, doubles(d.Watts.Values), n, octets(d.States.Values), n, doubles(d.OnProbability.Values), n, e)
	})
	return result(c, d.sample(0, timeMs))
}

// Take takes every settled sample that waits, oldest first. There is none for a time when mains was missing.
func (s *Stream) Take() ([]Sample, error) {
	c := begin()
	defer c.end()
	stream := s.handle.change(c)
	if c.err != nil {
		return nil, c.err
	}
	timesMs := make([]C.int64_t, C.gridlens_fhmm_stream_waiting_count(stream))
	d := newDetails(len(timesMs), len(s.appliances))
	var rows size
	c.do(func(e errorPointer) status {
		n := sizeOf(d.Watts.Values)
		return C.gridlens_fhmm_stream_take(stream, first(timesMs), sizeOf(timesMs), doubles(d.Watts.Values), n,
			octets(d.States.Values), n, doubles(d.OnProbability.Values), n, &rows, e)
	})
	samples := make([]Sample, rows)
	for row := range samples {
		samples[row] = d.sample(row, timesMs[row])
	}
	return result(c, samples)
}

// A StreamStatus says how far a stream has settled.
type StreamStatus struct {
	Waiting       int       // The samples that Take would give.
	SettledUntil  time.Time // Every sample that starts before this is settled; zero until one is.
	LogLikelihood float64   // Of the samples settled so far, as in [Details].
	// ImpossibleReadings were dropped for an impossible value, or for a lone time in the future.
	ImpossibleReadings int
	// Restarts says how often the meter's clock was set back. The times of samples then step back.
	Restarts int
}

// Status says how far the stream has settled.
func (s *Stream) Status() (StreamStatus, error) {
	c := begin()
	defer c.end()
	stream := s.handle.read(c)
	if c.err != nil {
		return StreamStatus{}, c.err
	}
	return StreamStatus{
		Waiting:            int(C.gridlens_fhmm_stream_waiting_count(stream)),
		SettledUntil:       timeOf(C.gridlens_fhmm_stream_settled_until(stream)),
		LogLikelihood:      float64(C.gridlens_fhmm_stream_log_likelihood(stream)),
		ImpossibleReadings: int(C.gridlens_fhmm_stream_impossible_count(stream)),
		Restarts:           int(C.gridlens_fhmm_stream_restart_count(stream)),
	}, nil
}

// Flush settles every sample now, as at the end of a batch. Later readings may follow.
func (s *Stream) Flush() error {
	c := begin()
	defer c.end()
	stream := s.handle.change(c)
	return c.do(func(e errorPointer) status { return C.gridlens_fhmm_stream_flush(stream, e) })
}

// Reset forgets every reading, every waiting sample and the totals.
func (s *Stream) Reset() error {
	c := begin()
	defer c.end()
	stream := s.handle.change(c)
	return c.do(func(e errorPointer) status { return C.gridlens_fhmm_stream_reset(stream, e) })
}

// Close ends the stream. Samples that were not taken are lost.
func (s *Stream) Close() error { return s.handle.close() }
