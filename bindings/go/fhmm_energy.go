package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"time"
)

// A BillingPeriod runs from Start until just before End.
type BillingPeriod struct{ Start, End time.Time }

// An Energy is an estimate. The truth lies from LowKWh to HighKWh nine times in ten.
type Energy struct {
	Appliance            string // Empty for a bill's other load.
	KWh, LowKWh, HighKWh float64
}

// A Bill says where the energy of one period went. Every figure is for the part of it that has readings.
type Bill struct {
	BillingPeriod
	Coverage   float64 // The share of the period that has readings.
	MainsKWh   float64
	Appliances []Energy
	Other      Energy // What no appliance accounts for; NaN for a model that exports.
}

func billOf(raw C.gridlens_fhmm_bill, energies []C.gridlens_fhmm_kwh, names []string) Bill {
	bill := Bill{
		BillingPeriod: BillingPeriod{timeOf(raw.start_ms), timeOf(raw.end_ms)},
		Coverage:      float64(raw.coverage),
		MainsKWh:      float64(raw.mains_kwh),
		Other:         Energy{"", float64(raw.other_kwh), float64(raw.other_low_kwh), float64(raw.other_high_kwh)},
	}
	for i, name := range names {
		own := energies[i]
		bill.Appliances = append(bill.Appliances, Energy{name, float64(own.kwh), float64(own.low_kwh), float64(own.high_kwh)})
	}
	return bill
}

// Energy gives a bill for each of the periods, which must not overlap. Mains is in watts, and inputs must have a Start.
//
// This is not the sum of what Decode gives, which is too low for a load that is mostly off. A model that was fitted to
// under four days is refused.
func (m *FHMM) Energy(ctx context.Context, mains []float64, inputs Inputs, period time.Duration, periods []BillingPeriod, how ...CallOption) ([]Bill, error) {
	c := begin()
	defer c.end()
	model, periodMs := m.handle.read(c), c.millis("period", period)
	values, startMs := c.inputsOf(inputs, len(mains), len(m.inputs)), c.startOf(inputs)
	times, _ := joined(periods, func(own BillingPeriod) []time.Time { return []time.Time{own.Start, own.End} })
	edges, raw := c.instants(times), make([]C.gridlens_fhmm_bill, len(periods))
	energies := newMatrix[C.gridlens_fhmm_kwh](len(periods), len(m.appliances))
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_fhmm_energy(model, doubles(mains), values, sizeOf(mains), sizeOf(m.inputs), startMs, periodMs, edges, sizeOf(periods),
			first(raw), sizeOf(raw), bytesOf(first(raw)), first(energies.Values), sizeOf(energies.Values), bytesOf(first(energies.Values)), control, e)
	})
	bills := make([]Bill, len(raw))
	for i := range raw {
		bills[i] = billOf(raw[i], energies.Row(i), m.appliances)
	}
	return result(c, bills)
}

// Energy gives the totals of the samples that have settled since the stream began, or since its last period ended. Until
// one has, the bill's times are zero. The totals are saved with the stream.
func (s *Stream) Energy() (Bill, error) { return s.bill(C.GRIDLENS_FHMM_PERIOD_RUNNING) }

// EndedEnergy gives the totals of the last period that has ended. Until one has, the bill's times are zero.
func (s *Stream) EndedEnergy() (Bill, error) { return s.bill(C.GRIDLENS_FHMM_PERIOD_ENDED) }

func (s *Stream) bill(period C.uint32_t) (Bill, error) {
	c := begin()
	defer c.end()
	var raw C.gridlens_fhmm_bill
	stream, energies := s.handle.read(c), make([]C.gridlens_fhmm_kwh, len(s.appliances))
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_stream_energy(stream, period, &raw, bytesOf(&raw), first(energies), sizeOf(energies), bytesOf(first(energies)), e)
	})
	return result(c, billOf(raw, energies, s.appliances))
}

// EndPeriod has the running period end at a time that is not yet settled, in place of any other that was set. Once a
// sample that reaches it has settled, the totals start again.
func (s *Stream) EndPeriod(at time.Time) error {
	c := begin()
	defer c.end()
	stream, endMs := s.handle.change(c), c.instant("the period's end", at)
	return c.do(func(e errorPointer) status { return C.gridlens_fhmm_stream_end_period(stream, endMs, e) })
}
