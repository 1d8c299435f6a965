package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"math"
	"time"
)

// Decode splits mains into watts: a row for each sample and a column for each appliance, NaN where mains is NaN.
// The samples are period apart, which must be the model's (see [Resample]).
func (m *FHMM) Decode(ctx context.Context, mains []float64, period time.Duration, how ...CallOption) (Matrix, error) {
	c := begin()
	defer c.end()
	model, periodMs := m.handle.read(c), c.millis("period", period)
	watts := newMatrix[float64](len(mains), len(m.appliances))
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_fhmm_decode(model, doubles(mains), sizeOf(mains), periodMs, doubles(watts.Values), sizeOf(watts.Values), control, e)
	})
	return result(c, watts)
}

// MissingState is the state of every appliance while mains is missing.
const MissingState = C.GRIDLENS_FHMM_MISSING_STATE

// Details are all that decoding finds, with a row for each sample and a column for each appliance.
type Details struct {
	Watts         Matrix
	States        MatrixOf[uint8] // Positions in an [Appliance]'s StateWatts, or MissingState.
	OnProbability Matrix
	// LogLikelihood is the mean for a step of mains, in nats; NaN for a level model. Higher is better, and a fall for
	// one meter means that its home has changed.
	LogLikelihood float64
}

func newDetails(rows, cols int) Details {
	return Details{Watts: newMatrix[float64](rows, cols), States: newMatrix[uint8](rows, cols), OnProbability: newMatrix[float64](rows, cols)}
}

// DecodeDetails is Decode with more results.
func (m *FHMM) DecodeDetails(ctx context.Context, mains []float64, period time.Duration, how ...CallOption) (Details, error) {
	c := begin()
	defer c.end()
	model, periodMs := m.handle.read(c), c.millis("period", period)
	d := newDetails(len(mains), len(m.appliances))
	var logLikelihood C.double
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		n := sizeOf(d.Watts.Values)
		return C.gridlens_fhmm_decode_details(model, doubles(mains), sizeOf(mains), periodMs, doubles(d.Watts.Values), n,
			octets(d.States.Values), n, doubles(d.OnProbability.Values), n, &logLikelihood, control, e)
	})
	d.LogLikelihood = float64(logLikelihood)
	return result(c, d)
}

// Inputs are what a meter knows beside its mains.
type Inputs struct {
	Start  time.Time // When the first sample starts; zero if that is not known.
	Values Matrix    // A row for each sample, and a column for each of [FHMM.Inputs]. NaN is missing.
}

// inputsOf checks the shape of a series' inputs, and gives their values.
func (c *call) inputsOf(inputs Inputs, samples, cols int) *C.double {
	if cols > 0 || len(inputs.Values.Values) > 0 {
		c.length("a column of the inputs", c.rowsOf("the inputs", inputs.Values, cols), samples)
	}
	return doubles(inputs.Values.Values)
}

func (c *call) startOf(inputs Inputs) C.int64_t {
	if inputs.Start.IsZero() {
		return math.MinInt64
	}
	return c.instant("the inputs' Start", inputs.Start)
}

// DecodeInputs is DecodeDetails with what else the meter knows.
func (m *FHMM) DecodeInputs(ctx context.Context, mains []float64, inputs Inputs, period time.Duration, how ...CallOption) (Details, error) {
	c := begin()
	defer c.end()
	model, periodMs := m.handle.read(c), c.millis("period", period)
	values, startMs := c.inputsOf(inputs, len(mains), len(m.inputs)), c.startOf(inputs)
	d := newDetails(len(mains), len(m.appliances))
	var logLikelihood C.double
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		n := sizeOf(d.Watts.Values)
		return C.gridlens_fhmm_decode_inputs(model, doubles(mains), values, sizeOf(mains), sizeOf(m.inputs), startMs, periodMs,
			doubles(d.Watts.Values), n, octets(d.States.Values), n, doubles(d.OnProbability.Values), n, &logLikelihood, control, e)
	})
	d.LogLikelihood = float64(logLikelihood)
	return result(c, d)
}

// A Meter is one of a fleet.
type Meter struct {
	Mains      []float64
	Adaptation []byte // What SaveAdaptation wrote for it, if anything.
}

// A DecodedMeter has the fields of [Details] that a fleet gives.
type DecodedMeter struct {
	Watts         Matrix
	LogLikelihood float64
}

// DecodeFleet decodes many meters side by side, each as Decode would alone.
func (m *FHMM) DecodeFleet(ctx context.Context, meters []Meter, period time.Duration, how ...CallOption) ([]DecodedMeter, error) {
	c := begin()
	defer c.end()
	model, periodMs := m.handle.read(c), c.millis("period", period)
	mains, lengths := joined(meters, func(meter Meter) []float64 { return meter.Mains })
	adaptations, adaptationLengths := joined(meters, func(meter Meter) []byte { return meter.Adaptation })
	watts, logLikelihoods := newMatrix[float64](len(mains), len(m.appliances)), make([]float64, len(meters))
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_fhmm_decode_fleet(model, doubles(mains), sizeOf(mains), periodMs, first(lengths), sizeOf(lengths),
			octets(adaptations), sizeOf(adaptations), first(adaptationLengths), doubles(watts.Values), sizeOf(watts.Values),
			doubles(logLikelihoods), sizeOf(logLikelihoods), control, e)
	})
	decoded, start := make([]DecodedMeter, len(meters)), 0
	for i, meter := range meters {
		decoded[i] = DecodedMeter{watts.Slice(start, start+len(meter.Mains)), logLikelihoods[i]}
		start += len(meter.Mains)
	}
	return result(c, decoded)
}
