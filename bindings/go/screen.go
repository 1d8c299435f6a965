package gridlens

// #include <gridlens.h>
import "C"

import "time"

// Screen lists the positions of the readings that [Resample] takes for missing: error codes such as 65535 or -9999, and
// spikes far beyond all that the channel really does. A large load that lasts for three readings is left alone.
func Screen(times []time.Time, values []float64, options *ResampleOptions) ([]int, error) {
	c := begin()
	defer c.end()
	c.length("values", len(values), len(times))
	timesMs, raw := c.instants(times), c.resampleOptions(options)
	return impossible(c, len(values), func(flags *C.uint8_t, n size, count *size, e errorPointer) status {
		return C.gridlens_screen(timesMs, doubles(values), n, raw, flags, n, count, e)
	})
}

// Screen lists the positions of the samples of mains that decoding takes for missing: error codes and spikes far beyond
// the span of the mains that the model was trained on or adapted to.
func (m *FHMM) Screen(mains []float64) ([]int, error) {
	c := begin()
	defer c.end()
	model := m.handle.read(c)
	return impossible(c, len(mains), func(flags *C.uint8_t, n size, count *size, e errorPointer) status {
		return C.gridlens_fhmm_screen(model, doubles(mains), n, flags, n, count, e)
	})
}

// KeepReadings makes a model that takes error codes and spikes for real readings in decoding, streams and adapting, and
// does not doubt the unit of mains.
func (m *FHMM) KeepReadings() (*FHMM, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_fhmm
	model := m.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_fhmm_keep_readings(model, &out, e) })
	return built(c, out, wrapFHMM)
}

// impossible lists the positions that an export flags among n readings.
func impossible(c *call, n int, function func(flags *C.uint8_t, n size, count *size, e errorPointer) status) ([]int, error) {
	var count size
	flags := make([]byte, n)
	c.do(func(e errorPointer) status { return function(octets(flags), sizeOf(flags), &count, e) })
	positions := make([]int, 0, count)
	for position, set := range flags {
		if set != 0 {
			positions = append(positions, position)
		}
	}
	return result(c, positions)
}
