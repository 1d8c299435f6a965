package gridlens

// #include <gridlens.h>
import "C"

import (
	"io"
	"time"
)

// An FHMM is a disaggregation model, which splits the power at a mains meter into that of each appliance.
type FHMM struct {
	handle     handle[*C.gridlens_fhmm]
	method     FHMMMethod
	period     time.Duration
	appliances []string
	inputs     []string
	exports    bool
	impossible int
}

func wrapFHMM(model *C.gridlens_fhmm) *FHMM {
	return &FHMM{
		method:     FHMMMethod(C.gridlens_fhmm_method(model)),
		period:     time.Duration(C.gridlens_fhmm_period_ms(model)) * time.Millisecond,
		appliances: namesOf(C.gridlens_fhmm_appliance_count(model), func(i size) *C.char { return C.gridlens_fhmm_appliance_name(model, i) }),
		inputs:     namesOf(C.gridlens_fhmm_input_count(model), func(i size) *C.char { return C.gridlens_fhmm_input_name(model, i) }),
		exports:    C.gridlens_fhmm_exports(model) != 0,
		impossible: int(C.gridlens_fhmm_impossible_count(model)),
		handle:     own(model, func(p *C.gridlens_fhmm) { C.gridlens_fhmm_free(p) }),
	}
}

// LoadFHMM reads a model that Save or the tool wrote.
func LoadFHMM(r io.Reader) (*FHMM, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_fhmm
	stored := c.readAll(r)
	c.do(func(e errorPointer) status { return C.gridlens_fhmm_load(octets(stored), sizeOf(stored), &out, e) })
	return built(c, out, wrapFHMM)
}

// Save writes the model, with its appliances in their present order.
func (m *FHMM) Save(w io.Writer) error {
	return save(w, m.handle, func(model *C.gridlens_fhmm, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_fhmm_save(model, out, e)
	})
}

// Bind makes a model whose results have a column for each of these appliances, in this order. Others are still
// inferred, and left out. A list that has all of the model's appliances may have more, whose columns are NaN.
func (m *FHMM) Bind(appliances []string) (*FHMM, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_fhmm
	model, names := m.handle.read(c), c.names(appliances)
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_bind(model, names, sizeOf(appliances), &out, e)
	})
	return built(c, out, wrapFHMM)
}

// Retain gives another reference to the model, which has its own Close.
func (m *FHMM) Retain() (*FHMM, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_fhmm
	model := m.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_fhmm_retain(model, &out, e) })
	return built(c, out, wrapFHMM)
}

// Close ends this reference to the model. Streams and models that were made from it live on.
func (m *FHMM) Close() error { return m.handle.close() }

// Method is the one in use, which is never MethodAuto.
func (m *FHMM) Method() FHMMMethod { return m.method }

// Period is the time from one sample to the next.
func (m *FHMM) Period() time.Duration { return m.period }

// Appliances names the columns of every result.
func (m *FHMM) Appliances() []string { return clone(m.appliances) }

// Inputs names what the model needs beside mains, in the order of their columns.
func (m *FHMM) Inputs() []string { return clone(m.inputs) }

// Exports says whether the model was trained on mains that exports. Any other refuses such mains.
func (m *FHMM) Exports() bool { return m.exports }

// ImpossibleReadings counts the readings that FitFHMM or Adapt left out. It is 0 for a model that was loaded.
func (m *FHMM) ImpossibleReadings() int { return m.impossible }

// A Finding says what stood in the way of learning an appliance.
type Finding uint32

const (
	FindingSound    Finding = C.GRIDLENS_FHMM_FINDING_SOUND    // Nothing did.
	FindingThin     Finding = C.GRIDLENS_FHMM_FINDING_THIN     // It ran fewer than 30 times.
	FindingFaint    Finding = C.GRIDLENS_FHMM_FINDING_FAINT    // It is too small to be told from the noise of mains.
	FindingConstant Finding = C.GRIDLENS_FHMM_FINDING_CONSTANT // It never switched.
)

func (f Finding) String() string { return spell(f, "sound", "thin", "faint", "constant") }

// A Visibility says how well mains showed an appliance, on training days that the model had not seen.
type Visibility uint32

const (
	VisibilityUntried Visibility = C.GRIDLENS_FHMM_VISIBILITY_UNTRIED // The model held no such trial in this home.
	VisibilityClear   Visibility = C.GRIDLENS_FHMM_VISIBILITY_CLEAR   // Its error was at most half that of a constant guess.
	VisibilityRough   Visibility = C.GRIDLENS_FHMM_VISIBILITY_ROUGH   // It was at most 80 % of that.
	VisibilityUnseen  Visibility = C.GRIDLENS_FHMM_VISIBILITY_UNSEEN  // Its power is little better than a guess.
)

func (v Visibility) String() string { return spell(v, "untried", "clear", "rough", "unseen") }

// An Appliance is one of a model's, with what its training data showed.
type Appliance struct {
	Name         string
	OnWatts      float64   // The power from which it counts as on.
	StateWatts   []float64 // The power of each state, off first. A pause within a run is a state of about the same.
	MissingShare float64   // The share of the training samples that its sub-meter lacked.
	Runs         int       // The runs seen in training.
	Finding      Finding
	Visibility   Visibility
	// The absolute errors of its power and of whole days in the trial, over its true energy; NaN with no trial.
	TrialNMAE, TrialDayError float64
}

// Describe describes every appliance.
func (m *FHMM) Describe() ([]Appliance, error) {
	c := begin()
	defer c.end()
	model := m.handle.read(c)
	raw := make([]C.gridlens_fhmm_appliance, len(m.appliances))
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_appliances(model, first(raw), sizeOf(raw), bytesOf(first(raw)), e)
	})
	appliances := make([]Appliance, len(raw))
	for i, a := range raw {
		watts := make([]float64, a.n_states)
		c.do(func(e errorPointer) status {
			return C.gridlens_fhmm_state_watts(model, size(i), doubles(watts), sizeOf(watts), e)
		})
		appliances[i] = Appliance{
			Name: m.appliances[i], OnWatts: float64(a.on_watts), StateWatts: watts,
			MissingShare: float64(a.missing_share), Runs: int(a.n_runs), Finding: Finding(a.finding),
			Visibility: Visibility(a.visibility), TrialNMAE: float64(a.trial_nmae), TrialDayError: float64(a.trial_day_error),
		}
	}
	return result(c, appliances)
}
