package gridlens

// #include <gridlens.h>
import "C"

import "context"

// A Preset is a diagnoser's make.
type Preset uint32

const (
	PresetStack     Preset = C.GRIDLENS_DIAGNOSER_PRESET_STACK     // Three stages, fitted to held-out scores: the most accurate.
	PresetSingle    Preset = C.GRIDLENS_DIAGNOSER_PRESET_SINGLE    // One boosted model, for small devices.
	PresetPublished Preset = C.GRIDLENS_DIAGNOSER_PRESET_PUBLISHED // The published stack for charging piles, with its fixed sizes.
)

func (p Preset) String() string { return spell(p, "stack", "single", "published") }

// DiagnoserOptions say how to fit a diagnoser.
type DiagnoserOptions struct {
	Preset Preset
	// HealthyClass names the class that means healthy. By default it is the one with a name such as "healthy",
	// "normal", "ok" or "0", if there is just one.
	HealthyClass string
	// Threshold is the probability of all faults together from which the verdict is the most probable fault. It needs
	// a healthy class. By default the verdict is the most probable class.
	Threshold float64
	Seed      uint64

	// These are for PresetSingle alone.
	Rounds   int     // By default cross-validation chooses.
	MaxDepth int     // Up to 16. By default a tree has 31 leaves.
	Rate     float64 // The learning rate, up to 1; 0.1 by default.
}

// LabelledRows are what a diagnoser learns from. A row of weight 0, or with nothing in it, is left out.
type LabelledRows struct {
	Rows    Matrix
	Columns []string  // Nil names them x0, x1 and so on.
	Labels  []int     // Each row's position in Classes.
	Classes []string  // Two or more.
	Weights []float64 // How much each row counts; nil if all count alike.
}

// FitDiagnoser fits a diagnoser.
func FitDiagnoser(ctx context.Context, data LabelledRows, options *DiagnoserOptions, how ...CallOption) (*Diagnoser, error) {
	c := begin()
	defer c.end()
	n := c.rows("Rows", data.Rows)
	if data.Weights != nil {
		c.length("Weights", len(data.Weights), n)
	}
	var out *C.gridlens_diagnoser
	names, labels, classNames := c.columnNames(data.Columns, data.Rows), c.classes("Labels", data.Labels, n), c.names(data.Classes)
	raw := c.diagnoserOptions(orZero(options), data.Classes)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_diagnoser_fit(doubles(data.Rows.Values), size(n), size(data.Rows.Cols), names, labels,
			doubles(data.Weights), classNames, sizeOf(data.Classes), raw, &out, control, e)
	})
	return built(c, out, wrapDiagnoser)
}

func (c *call) diagnoserOptions(o DiagnoserOptions, classes []string) *C.gridlens_diagnoser_options {
	raw := new(C.gridlens_diagnoser_options)
	c.initialized(C.gridlens_diagnoser_options_init(raw, bytesOf(raw)))
	raw.preset, raw.threshold, raw.seed = C.uint32_t(o.Preset), C.double(o.Threshold), C.uint64_t(o.Seed)
	raw.rounds, raw.max_depth, raw.rate = c.count("Rounds", o.Rounds), c.count("MaxDepth", o.MaxDepth), C.double(o.Rate)
	if o.HealthyClass != "" {
		for i, class := range classes {
			if class == o.HealthyClass {
				raw.healthy_class = C.int32_t(i)
			}
		}
		c.require(raw.healthy_class != NoClass, "HealthyClass is %q, which is not among the classes", o.HealthyClass)
	}
	return raw
}
