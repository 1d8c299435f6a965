package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"io"
	"time"
)

// Adapt fits the model to another home, or to its own after a change, from mains alone. That takes two days of samples
// and 1,000 of them at least; two weeks are much better. An adapted model starts again from the one that was trained.
func (m *FHMM) Adapt(ctx context.Context, mains []float64, period time.Duration, how ...CallOption) (*FHMM, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_fhmm
	model, periodMs := m.handle.read(c), c.millis("period", period)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_fhmm_adapt(model, doubles(mains), sizeOf(mains), periodMs, &out, control, e)
	})
	return built(c, out, wrapFHMM)
}

// Scales gives each appliance's power in the home that the model was adapted to, over its trained power: 0 for one that
// the home seems to lack, and 1 for all if the model is not adapted.
func (m *FHMM) Scales() ([]float64, error) {
	c := begin()
	defer c.end()
	model, scales := m.handle.read(c), make([]float64, len(m.appliances))
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_scales(model, doubles(scales), sizeOf(scales), e)
	})
	return result(c, scales)
}

// SaveAdaptation writes the few kilobytes by which an adapted model differs from the one that was trained. A fleet
// stores the shared model once, and these for each meter.
func (m *FHMM) SaveAdaptation(w io.Writer) error {
	return save(w, m.handle, func(model *C.gridlens_fhmm, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_fhmm_save_adaptation(model, out, e)
	})
}

// LoadAdaptation makes a meter's model from this shared one and what SaveAdaptation wrote. An adaptation of another
// model is refused.
func (m *FHMM) LoadAdaptation(r io.Reader) (*FHMM, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_fhmm
	stored, model := c.readAll(r), m.handle.read(c)
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_load_adaptation(model, octets(stored), sizeOf(stored), &out, e)
	})
	return built(c, out, wrapFHMM)
}
