package gridlens

// #include <gridlens.h>
import "C"

// A Run is one use of an appliance.
type Run struct {
	Appliance  string
	Start, End int // The first row in which it was on, and the row after the last.
	KWh        float64
}

// Runs finds the runs in decoded watts, by appliance and then by time. A run is a stretch at or above the appliance's
// OnWatts, joined across pauses of up to 20 minutes.
func (m *FHMM) Runs(watts Matrix) ([]Run, error) {
	c := begin()
	defer c.end()
	model, rows := m.handle.read(c), size(c.rowsOf("watts", watts, len(m.appliances)))
	raw := list(c, func(runs *C.gridlens_fhmm_run, room size, n *size, e errorPointer) status {
		return C.gridlens_fhmm_runs(model, doubles(watts.Values), rows, runs, room, bytesOf(runs), n, e)
	})
	return result(c, each(raw, func(run C.gridlens_fhmm_run) Run {
		return Run{m.appliances[run.appliance], int(run.start), int(run.end), float64(run.kwh)}
	}))
}

// An ApplianceScore holds one appliance's errors, over the rows where truth and estimate are both known. A ratio with
// nothing to divide by is NaN.
type ApplianceScore struct {
	Appliance    string
	NMAE         float64 // The absolute error over the true energy. Always saying zero scores 1.
	OnNMAE       float64 // The same, over the rows in which the appliance was on.
	F1           float64 // Of on against off, row by row.
	EnergyError  float64 // The error of the total over the true total; negative when the estimate is too low.
	TrueKWh      float64
	EstimatedKWh float64
	ErrorKWh     float64 // The absolute error of power, added up over time.
	OnRows       int
}

// Evaluate scores decoded watts against truth, the sub-meters, which have the same shape.
func (m *FHMM) Evaluate(truth, watts Matrix) ([]ApplianceScore, error) {
	c := begin()
	defer c.end()
	model, n := m.handle.read(c), c.rowsOf("watts", watts, len(m.appliances))
	c.length("a column of truth", c.rowsOf("truth", truth, len(m.appliances)), n)
	raw := make([]C.gridlens_fhmm_scores, len(m.appliances))
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_evaluate(model, doubles(truth.Values), doubles(watts.Values), size(n), first(raw), sizeOf(raw), bytesOf(first(raw)), e)
	})
	scores := make([]ApplianceScore, len(raw))
	for i, s := range raw {
		scores[i] = ApplianceScore{
			Appliance: m.appliances[i], NMAE: float64(s.nmae), OnNMAE: float64(s.on_nmae), F1: float64(s.f1),
			EnergyError: float64(s.energy_error), TrueKWh: float64(s.true_kwh), EstimatedKWh: float64(s.estimated_kwh),
			ErrorKWh: float64(s.error_kwh), OnRows: int(s.n_on_rows),
		}
	}
	return result(c, scores)
}

// MeanScores are the plain means of some [ApplianceScore] values. They are NaN if no appliance counts.
type MeanScores struct {
	NMAE, F1   float64
	Appliances int // The number of scores that counted.
}

// MeanScores averages what Evaluate gave for one home or several. An appliance that was on for under 20 minutes is left
// out, as its ratios say little.
func (m *FHMM) MeanScores(scores []ApplianceScore) (MeanScores, error) {
	c := begin()
	defer c.end()
	model, means := m.handle.read(c), new(C.gridlens_fhmm_means)
	raw := each(scores, func(s ApplianceScore) C.gridlens_fhmm_scores {
		return C.gridlens_fhmm_scores{nmae: C.double(s.NMAE), f1: C.double(s.F1), n_on_rows: C.uint64_t(c.count("OnRows", s.OnRows))}
	})
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_mean_scores(model, first(raw), sizeOf(raw), bytesOf(first(raw)), means, bytesOf(means), e)
	})
	return result(c, MeanScores{float64(means.nmae), float64(means.f1), int(means.n_appliances)})
}

// A Breakdown says where the energy of mains went, over the rows in which mains is known.
type Breakdown struct {
	MainsKWh    float64
	OtherKWh    float64 // What no appliance accounts for. It is never negative.
	OtherShare  float64 // OtherKWh over MainsKWh.
	MissingRows int     // The rows in which mains was missing.
	Appliances  []Usage
}

// A Usage holds the energy of one appliance, and a histogram of its power while it was on.
type Usage struct {
	Appliance string
	KWh       float64
	Share     float64  // KWh over the energy of mains.
	BinWatts  float64  // The width of a bin. The first starts at 0.
	OnRows    []uint64 // The rows in each bin. The last also holds those that lie above it.
}

// Breakdown adds up mains and watts, which may be decoded or come from sub-meters.
func (m *FHMM) Breakdown(mains []float64, watts Matrix) (Breakdown, error) {
	c := begin()
	defer c.end()
	model, total, raw := m.handle.read(c), new(C.gridlens_fhmm_mains_usage), make([]C.gridlens_fhmm_usage, len(m.appliances))
	c.length("a column of watts", c.rowsOf("watts", watts, len(m.appliances)), len(mains))
	c.do(func(e errorPointer) status {
		return C.gridlens_fhmm_breakdown(model, doubles(mains), doubles(watts.Values), sizeOf(mains), total, bytesOf(total),
			first(raw), sizeOf(raw), bytesOf(first(raw)), e)
	})
	usage := make([]Usage, len(raw))
	for i, u := range raw {
		usage[i] = Usage{m.appliances[i], float64(u.kwh), float64(u.share), float64(u.bin_watts), counts(u.on_rows[:])}
	}
	return result(c, Breakdown{float64(total.kwh), float64(total.other_kwh), float64(total.other_share), int(total.n_missing_rows), usage})
}
