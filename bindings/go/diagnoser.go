package gridlens

// #include <gridlens.h>
import "C"

import (
	"context"
	"io"
)

// A Diagnoser turns a machine's signals into a fault class with probabilities. A class is a position in Classes.
type Diagnoser struct {
	handle           handle[*C.gridlens_diagnoser]
	columns, classes []string
	healthy          int
}

// NoClass stands in place of a class where there is none.
const NoClass = C.GRIDLENS_NO_CLASS

func wrapDiagnoser(model *C.gridlens_diagnoser) *Diagnoser {
	return &Diagnoser{
		columns: namesOf(C.gridlens_diagnoser_column_count(model), func(i size) *C.char { return C.gridlens_diagnoser_column_name(model, i) }),
		classes: namesOf(C.gridlens_diagnoser_class_count(model), func(i size) *C.char { return C.gridlens_diagnoser_class_name(model, i) }),
		healthy: int(C.gridlens_diagnoser_healthy_class(model)),
		handle:  own(model, func(p *C.gridlens_diagnoser) { C.gridlens_diagnoser_free(p) }),
	}
}

// LoadDiagnoser reads a diagnoser that Save or the tool wrote.
func LoadDiagnoser(r io.Reader) (*Diagnoser, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_diagnoser
	stored := c.readAll(r)
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_load(octets(stored), sizeOf(stored), &out, e)
	})
	return built(c, out, wrapDiagnoser)
}

// Save writes the diagnoser, with its threshold and the present order of its columns and classes.
func (d *Diagnoser) Save(w io.Writer) error {
	return save(w, d.handle, func(model *C.gridlens_diagnoser, out *C.gridlens_buffer, e errorPointer) status {
		return C.gridlens_diagnoser_save(model, out, e)
	})
}

// Bind makes a diagnoser for rows with these columns, which gives its classes in this order. A nil list keeps that
// order. Columns that are not the diagnoser's own are ignored, whatever they hold. A missing column is an error, and so
// is a class that only one side has.
func (d *Diagnoser) Bind(columns, classes []string) (*Diagnoser, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_diagnoser
	model, names, classNames := d.handle.read(c), c.names(columns), c.names(classes)
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_bind(model, names, sizeOf(columns), classNames, sizeOf(classes), &out, e)
	})
	return built(c, out, wrapDiagnoser)
}

// WithThreshold makes a diagnoser with the same trees and another threshold, as in [DiagnoserOptions].
func (d *Diagnoser) WithThreshold(threshold float64) (*Diagnoser, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_diagnoser
	model := d.handle.read(c)
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_with_threshold(model, C.double(threshold), &out, e)
	})
	return built(c, out, wrapDiagnoser)
}

// Retain gives another reference to the diagnoser, which has its own Close. A request that holds one can finish with it
// while a retrained model is swapped in.
func (d *Diagnoser) Retain() (*Diagnoser, error) {
	c := begin()
	defer c.end()
	var out *C.gridlens_diagnoser
	model := d.handle.read(c)
	c.do(func(e errorPointer) status { return C.gridlens_diagnoser_retain(model, &out, e) })
	return built(c, out, wrapDiagnoser)
}

// Close ends this reference to the diagnoser.
func (d *Diagnoser) Close() error { return d.handle.close() }

// Columns names the signals, in the order in which the diagnoser takes them.
func (d *Diagnoser) Columns() []string { return clone(d.columns) }

// Classes names the classes.
func (d *Diagnoser) Classes() []string { return clone(d.classes) }

// HealthyClass is the class that means healthy, or NoClass.
func (d *Diagnoser) HealthyClass() int { return d.healthy }

// Predict gives each row's probability of each class. A row with nothing in it gets NaN.
func (d *Diagnoser) Predict(ctx context.Context, rows Matrix, how ...CallOption) (Matrix, error) {
	p := newMatrix[float64](rows.Rows(), len(d.classes))
	if err := d.PredictInto(ctx, p, rows, how...); err != nil {
		return Matrix{}, err
	}
	return p, nil
}

// PredictInto is Predict into the caller's matrix, which has as many rows, and a column for each class.
func (d *Diagnoser) PredictInto(ctx context.Context, probabilities, rows Matrix, how ...CallOption) error {
	c := begin()
	defer c.end()
	model, n, p := d.handle.read(c), c.rows("rows", rows), probabilities.Values
	c.length("a column of probabilities", c.rowsOf("probabilities", probabilities, len(d.classes)), n)
	return c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_diagnoser_predict(model, doubles(rows.Values), size(n), size(rows.Cols), doubles(p), sizeOf(p), control, e)
	})
}

// Decide turns what Predict gave into a class for each row, by the model's threshold. A row of NaN gets NoClass.
func (d *Diagnoser) Decide(probabilities Matrix) ([]int, error) {
	c := begin()
	defer c.end()
	model, classes := d.handle.read(c), make([]C.int32_t, c.rows("probabilities", probabilities))
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_decide(model, doubles(probabilities.Values), sizeOf(classes), size(probabilities.Cols), first(classes), sizeOf(classes), e)
	})
	return result(c, each(classes, func(class C.int32_t) int { return int(class) }))
}

// Strangeness gives each row's distance from its most probable class, over that class's limit. The probabilities are
// what Predict gave for the rows.
//
// Above 1 a row is unknown: it may show a fault that training never had. Most such faults look like a known class, so
// 1 or less promises nothing. It is NaN for a row without measurements, and if the diagnoser has no flag.
func (d *Diagnoser) Strangeness(ctx context.Context, rows, probabilities Matrix, how ...CallOption) ([]float64, error) {
	strangeness := make([]float64, rows.Rows())
	if err := d.StrangenessInto(ctx, strangeness, rows, probabilities, how...); err != nil {
		return nil, err
	}
	return strangeness, nil
}

// StrangenessInto is Strangeness into the caller's slice, which has a place for each row.
func (d *Diagnoser) StrangenessInto(ctx context.Context, strangeness []float64, rows, probabilities Matrix, how ...CallOption) error {
	c := begin()
	defer c.end()
	model, n := d.handle.read(c), c.rows("rows", rows)
	c.length("a column of probabilities", c.rowsOf("probabilities", probabilities, len(d.classes)), n)
	c.length("strangeness", len(strangeness), n)
	return c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_diagnoser_unknown(model, doubles(rows.Values), size(n), size(rows.Cols), doubles(probabilities.Values),
			sizeOf(d.classes), doubles(strangeness), sizeOf(strangeness), nil, 0, control, e)
	})
}

// Code is what a row holds in a category's column for a value: its code, or NaN if the diagnoser did not learn it.
func (d *Diagnoser) Code(column int, value string) (float64, error) {
	c := begin()
	defer c.end()
	var code C.double
	model, text, at := d.handle.read(c), c.text(value), c.count("column", column)
	c.do(func(e errorPointer) status {
		return C.gridlens_diagnoser_category_code(model, size(at), text, &code, e)
	})
	return result(c, float64(code))
}

// Explain gives how much each column raised each row's probability of its class in classes, usually its verdict.
//
// A row's effects add up to that probability less the typical row's. A row costs as much as predicting 250 to 1,000;
// one of NoClass costs nothing, and gets NaN.
func (d *Diagnoser) Explain(ctx context.Context, rows Matrix, classes []int, how ...CallOption) (Matrix, error) {
	c := begin()
	defer c.end()
	model, n := d.handle.read(c), c.rows("rows", rows)
	explained, effects := c.classes("classes", classes, n), newMatrix[float64](n, rows.Cols)
	c.run(ctx, how, func(control controlPointer, e errorPointer) status {
		return C.gridlens_diagnoser_explain(model, doubles(rows.Values), size(n), size(rows.Cols), explained,
			doubles(effects.Values), sizeOf(effects.Values), control, e)
	})
	return result(c, effects)
}

// classes narrows a class for each of n rows.
func (c *call) classes(name string, classes []int, n int) *C.int32_t {
	c.length(name, len(classes), n)
	return first(each(classes, func(class int) C.int32_t {
		if class != int(int32(class)) {
			c.fail(ErrInvalidArgument, "%s holds %d, which is no class", name, class)
		}
		return C.int32_t(class)
	}))
}
