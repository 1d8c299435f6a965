package gridlens

// #include <gridlens.h>
import "C"

import "time"

// A Quantity is what a meter reads.
type Quantity uint32

const (
	QuantityPower    Quantity = C.GRIDLENS_QUANTITY_POWER    // Power, which holds until the next reading.
	QuantityEnergy   Quantity = C.GRIDLENS_QUANTITY_ENERGY   // The energy of one interval: Wh gives W, and kWh gives kW.
	QuantityRegister Quantity = C.GRIDLENS_QUANTITY_REGISTER // A running total of energy, which may be reset or roll over.
)

// ResampleOptions say what a meter's readings mean.
type ResampleOptions struct {
	Quantity Quantity
	// StampAtEnd says that a reading covers the time before its stamp, and not the time after.
	StampAtEnd bool
	// Interval is the meter's own. By default it is the median spacing in a batch, and the period in a stream.
	Interval time.Duration
	// Readings further apart than LongestGap leave the whole gap missing: 5 minutes, or 1.5 intervals if longer.
	LongestGap time.Duration
	// Rating is the power that the channel is known to be able to carry, such as the peak of mains for a sub-meter. Only
	// an error code is impossible within 4 times this.
	Rating float64
	// KeepReadings takes error codes and spikes for real readings. By default they are missing: see [Screen].
	KeepReadings bool
}

func (c *call) resampleOptions(options *ResampleOptions) *C.gridlens_resample_options {
	o, raw := orZero(options), new(C.gridlens_resample_options)
	c.initialized(C.gridlens_resample_options_init(raw, bytesOf(raw)))
	raw.quantity = C.uint32_t(o.Quantity)
	if o.StampAtEnd {
		raw.stamp = C.GRIDLENS_STAMP_END
	}
	raw.interval_ms, raw.longest_gap_ms = c.millis("Interval", o.Interval), c.millis("LongestGap", o.LongestGap)
	raw.rating, raw.keep_readings = C.double(o.Rating), flag(o.KeepReadings)
	return raw
}

// Resample puts readings, in any order, on a regular grid by their time-weighted mean.
//
// It fills power: element i becomes the mean over the period that begins i periods after start, or NaN when less than
// half of that is covered. Readings outside the grid are left out. Two that share a time and disagree are an error.
func Resample(power []float64, start time.Time, period time.Duration, times []time.Time, values []float64, options *ResampleOptions) error {
	c := begin()
	defer c.end()
	c.length("values", len(values), len(times))
	timesMs, startMs, periodMs := c.instants(times), c.instant("start", start), c.millis("period", period)
	raw := c.resampleOptions(options)
	return c.do(func(e errorPointer) status {
		return C.gridlens_resample(timesMs, doubles(values), sizeOf(values), startMs, periodMs, raw, doubles(power), sizeOf(power), e)
	})
}
