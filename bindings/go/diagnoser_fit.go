package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"io"
	"time"
)

// A Preset is a diagnoser's make.
type Preset uint32

const (
	PresetStack     Preset = C.GRIDLENS_DIAGNOSER_PRESET_STACK     // Three stages, fitted to held-out scores: the most accurate.
	PresetSingle    Preset = C.GRIDLENS_DIAGNOSER_PRESET_SINGLE    // One boosted model, for small devices.
	PresetPublished Preset = C.GRIDLENS_DIAGNOSER_PRESET_PUBLISHED // The published stack for charging piles, with its fixed sizes.
)

func (p Preset) String() string { return spell(p, "stack", "single", "published") }

// Folds say what fitting holds out together.
type Folds uint32

const (
	// FoldsAuto goes by Groups, or else by Times, or else by order if the rows are in runs, or else at random. In a
	// [DiagnoserInfo] it means that the diagnoser does not know.
	FoldsAuto   Folds = C.GRIDLENS_FOLDS_AUTO
	FoldsRandom Folds = C.GRIDLENS_FOLDS_RANDOM // Single rows. This is right only for independent rows.
	FoldsOrder  Folds = C.GRIDLENS_FOLDS_ORDER  // Whole runs of rows, found from their order.
	FoldsTime   Folds = C.GRIDLENS_FOLDS_TIME   // Whole runs of rows, found from their times.
	FoldsGroup  Folds = C.GRIDLENS_FOLDS_GROUP  // Whole groups.
)

func (f Folds) String() string { return spell(f, "auto", "random", "order", "time", "group") }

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
	Folds     Folds
	// FalseFlags is the share of rows of known classes that get the unknown flag, up to 0.5; 0.02 by default.
	FalseFlags float64
	NoFlag     bool // Leave the unknown flag out.
	// KeepCategories learns even from a category that gives the label away, or whose common values cover few rows.
	KeepCategories bool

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
	// Groups has each row's group, such as its machine or its day, or is nil. Rows of one group are held out together.
	Groups []int64
	// Times has each row's time, or is nil. Without Groups, one unbroken stretch of a class is held out together.
	Times []time.Time
	// Categories has the values of each column of names, by the column's position. A row holds a position in them, or NaN.
	Categories map[int][]string
}

// FitDiagnoser fits a diagnoser.
func FitDiagnoser(ctx context.Context, data LabelledRows, options *DiagnoserOptions, how ...CallOption) (*Diagnoser, error) {
	c := begin()
	defer c.end()
	n := c.rows("Rows", data.Rows)
	if data.Weights != nil {
		c.length("Weights", len(data.Weights), n)
	}
	if data.Groups != nil {
		c.length("Groups", len(data.Groups), n)
	}
	if data.Times != nil {
		c.length("Times", len(data.Times), n)
	}
	var out *C.gridlens_diagnoser
	times := c.instants(data.Times)
	sizes, values := c.categories(data)
	names, labels, classNames := c.columnNames(data.Columns, data.Rows), c.classes("Labels", data.Labels, n), c.names(data.Classes)
	raw := c.diagnoserOptions(orZero(options), data.Classes)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		if data.Groups == nil && times == nil && sizes == nil {
			return C.gridlens_diagnoser_fit(doubles(data.Rows.Values), size(n), size(data.Rows.Cols), names, labels,
				doubles(data.Weights), classNames, sizeOf(data.Classes), raw, &out, control, e)
		}
		return C.gridlens_diagnoser_fit_table(doubles(data.Rows.Values), size(n), size(data.Rows.Cols), names, labels,
			doubles(data.Weights), (*C.int64_t)(first(data.Groups)), times, sizes, values, classNames, sizeOf(data.Classes), raw, &out, control, e)
	})
	return built(c, out, wrapDiagnoser)
}

// categories gives the number of values in each column, and all the values in the order of their columns.
func (c *call) categories(data LabelledRows) (*C.uint32_t, **C.char) {
	if len(data.Categories) == 0 {
		return nil, nil
	}
	for column, values := range data.Categories {
		c.require(column >= 0 && column < data.Rows.Cols && len(values) > 0, "Categories has column %d, which does not exist or has no values", column)
	}
	var sizes []C.uint32_t
	var all []string
	for column := 0; c.err == nil && column < data.Rows.Cols; column++ {
		sizes, all = append(sizes, c.count("Categories", len(data.Categories[column]))), append(all, data.Categories[column]...)
	}
	return first(sizes), c.names(all)
}

// ImportOptions say what another library's file does not.
type ImportOptions struct {
	Columns      []string // In the order of training. Nil keeps the file's names.
	Classes      []string // In the order of the other library's probabilities. Nil names them 0, 1 and so on.
	HealthyClass string   // One of Classes; by default as in [DiagnoserOptions].
}

// ImportDiagnoser reads LightGBM's text or XGBoost's JSON, as their save_model writes it. The probabilities are within
// 0.00001 of that library's. A model that cannot be scored so gives ErrUnsupported.
func ImportDiagnoser(ctx context.Context, r io.Reader, options *ImportOptions, how ...CallOption) (*Diagnoser, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_diagnoser
	file, o := c.readAll(r), orZero(options)
	names, classNames, healthy := c.names(o.Columns), c.names(o.Classes), c.healthyClass(o.HealthyClass, o.Classes)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_diagnoser_import(octets(file), sizeOf(file), names, sizeOf(o.Columns), classNames, sizeOf(o.Classes), healthy, &out, control, e)
	})
	return built(c, out, wrapDiagnoser)
}

func (c *call) diagnoserOptions(o DiagnoserOptions, classes []string) *C.gridlens_diagnoser_options {
	raw := new(C.gridlens_diagnoser_options)
	c.initialized(C.gridlens_diagnoser_options_init(raw, bytesOf(raw)))
	raw.preset, raw.threshold, raw.seed = C.uint32_t(o.Preset), C.double(o.Threshold), C.uint64_t(o.Seed)
	raw.rounds, raw.max_depth, raw.rate = c.count("Rounds", o.Rounds), c.count("MaxDepth", o.MaxDepth), C.double(o.Rate)
	raw.folds, raw.healthy_class = C.uint32_t(o.Folds), c.healthyClass(o.HealthyClass, classes)
	c.require(!o.NoFlag || o.FalseFlags == 0, "FalseFlags is set with NoFlag")
	if o.FalseFlags != 0 || o.NoFlag {
		raw.false_flags = C.double(o.FalseFlags)
	}
	if o.KeepCategories {
		raw.keep_categories = 1
	}
	return raw
}

// healthyClass is the position of a class, or NoClass if it has no name.
func (c *call) healthyClass(name string, classes []string) C.int32_t {
	for i, class := range classes {
		if class == name && name != "" {
			return C.int32_t(i)
		}
	}
	c.require(name == "", "HealthyClass is %q, which is not among the classes", name)
	return NoClass
}
